"""Prints the estimate of a run's tokens and cost."""

from evalapp.cli.shared.common import console, print_json, print_to_stderr, table
from evalapp.filters import amount, money
from evalapp.judging.runs.estimating import SCOPES, Amount, Estimate


def print_estimate(estimate: Estimate, *, as_json: bool) -> None:
    if as_json:
        print_json(estimate.as_json())
        return
    listed = table("", "Rows", "Tokens in", "Tokens out", "Cost", "")
    for line in estimate.lines:
        listed.add_row(line.name, "1", *_cells(line.per_row), line.basis)
    for scope, words in SCOPES.items():
        listed.add_row(words, f"{estimate.rows[scope]:,}", *_cells(estimate.total(scope)))
    console().print(listed)


def print_total(estimate: Estimate) -> None:
    total = estimate.total("run")
    if total.input:
        cost = f", which cost {money(total.cost)}" if total.cost is not None else ""
        print_to_stderr(
            f"Expect about {amount(total.input)} tokens in and {amount(total.output)} out{cost}."
        )


def _cells(total: Amount) -> tuple[str, str, str]:
    return amount(total.input), amount(total.output), money(total.cost)
