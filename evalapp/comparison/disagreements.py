"""Rows in order of how far their scores are from the oracle, or from each other."""

from dataclasses import dataclass

from evalapp.comparison.overview import PinResults, Result, RowFacts
from evalapp.comparison.statistics import difference
from evalapp.filters import spaced
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import Verdict


@dataclass(frozen=True)
class Disagreement:
    row: RowFacts
    compared_with: str
    results: list[Result | None]  # one for each pin

    @property
    def present(self) -> list[Result]:
        return [result for result in self.results if result]

    @property
    def oracle(self) -> float | None:
        return self.present[0].oracle

    @property
    def size(self) -> float:
        if self.oracle is not None:
            return max(abs(result.error or 0) for result in self.present)
        return self.spread

    @property
    def spread(self) -> float:
        values = [one.value for one in self.present if one.is_usable and one.value is not None]
        return difference(max(values), min(values)) if values else 0.0

    @property
    def failures(self) -> list[str]:
        return list(dict.fromkeys(one.outcome for one in self.present if not one.is_usable))

    @property
    def why(self) -> str:
        causes = [spaced(outcome) for outcome in self.failures]
        definitions = [result.gap.definition or 0 for result in self.present]
        if self.compared_with == Oracle.FAITHFULNESS and max(definitions) > 0:
            count = self.row.verdicts.count(Verdict.UNSUPPORTED)
            passes = "claim passes" if count == 1 else "claims pass"
            causes.append(f"definition: {count} unsupported {passes}")
        elif any(definitions):
            causes.append("definition")
        rests = [
            difference(r.error, r.gap.definition or 0) for r in self.present if r.error is not None
        ]
        if any(rest > 0 for rest in rests):
            causes.append("judged higher than labelled")
        if any(rest < 0 for rest in rests):
            causes.append("judged lower than labelled")
        if self.oracle is None and self.spread:
            causes.append("the pins differ")
        return " · ".join(cause[0].upper() + cause[1:] for cause in causes)


def disagreements(pins: list[PinResults]) -> list[Disagreement]:
    """Every row that has a score, worst first."""
    rows: dict[int, Disagreement] = {}
    for column, pin in enumerate(pins):
        for result in pin.results:
            if result.row.pk not in rows:
                rows[result.row.pk] = Disagreement(result.row, pin.oracle, [None] * len(pins))
            rows[result.row.pk].results[column] = result
    return sorted(rows.values(), key=lambda one: (-one.size, -len(one.failures), one.row.pk))
