"""The labelled rows as pytest tests that need no evalapp: a test file, its rows and its metrics."""

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from evalapp.gate.requirements import Requirement
from evalapp.gate.rules import On
from evalapp.judging.metrics.declaration import DEEPEVAL
from evalapp.judging.metrics.options import CASE_FIELDS
from evalapp.judging.metrics.shapes import conversation_lines
from evalapp.judging.models import Pin
from evalapp.portable.metric_module import as_module
from evalapp.portable.rendering import render
from evalapp.stats.direction import Direction
from evalapp.stats.tolerance import DECIMALS
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Row
from labeling.errors import InputError


def as_pytest(
    file_name: str, row_ids: Sequence[int], requirements: Sequence[Requirement]
) -> dict[str, str]:
    """The text of each file, by its name. The test file is first."""
    stem = PurePath(file_name).stem
    modules: dict[str, str] = {}
    ragas: dict[str, float] = {}
    deepeval: dict[str, float] = {}
    for number, requirement in enumerate(requirements, 1):
        pin = _checked_pin(requirement)
        # pytest would collect a module whose name began like the test file's.
        module_name = f"metric_{number}_of_{stem}.py"
        modules[module_name] = as_module(pin)
        thresholds = deepeval if pin.metric and pin.metric.family == DEEPEVAL else ragas
        thresholds[module_name] = requirement.rule.bar or 0
    rows_name = f"{stem}.rows.jsonl"
    tests = render("tests", rows_file=rows_name, ragas=ragas, deepeval=deepeval, decimals=DECIMALS)
    return {file_name: tests, rows_name: "".join(_lines(row_ids)), **modules}


def _checked_pin(requirement: Requirement) -> Pin:
    """Refuses a requirement that a test of one row cannot check as evalapp would."""
    pin, rule = requirement.pin, requirement.rule
    if pin is None:
        raise InputError(f"`{rule}`: these tests take a metric of Ragas or DeepEval.")
    if rule.on != On.ROWS or rule.share < 1 or rule.direction == Direction.LOWER:
        raise InputError(f"`{rule}`: these tests take a lowest score for every row.")
    if pin.options.get("strict_mode"):
        raise InputError(f"`{rule}`: strict_mode sets its own threshold. Use `evalapp gate`.")
    return pin


def _lines(row_ids: Sequence[int]) -> Iterator[str]:
    for batch in in_batches(row_ids):
        for row in Row.objects.filter(pk__in=batch).select_related("state").order_by("pk"):
            name = " ".join(filter(None, (row.key, row.rag_version)))
            texts = {field: getattr(row, field) for field in CASE_FIELDS.values()}
            line = {"name": name, "oracles": row.state.oracles, **texts}
            if row.has_tool_results:
                line["tool_results"] = row.tool_results
            if row.messages:
                line |= conversation_lines(row.earlier_turns, row.tool_calls)
            yield json.dumps(line, ensure_ascii=False) + "\n"
