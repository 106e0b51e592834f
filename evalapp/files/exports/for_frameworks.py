"""Writes rows for Ragas's and DeepEval's own readers, as JSON, since their CSV splits chunks."""

import json
from collections.abc import Callable, Iterator
from typing import IO, Any

from evalapp.files.columns.nested_values import EXPORTED_LABELS
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.settled_labels import settled_labels
from evalapp.judging.metrics.deepeval import break_directives
from evalapp.judging.metrics.shapes import deepeval_call, ragas_call, ragas_messages
from labeling.annotation.labels.ledger import load
from labeling.datasets.models import Row
from labeling.text.storable import Json


def write_ragas(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    _write_samples(selection, out, _single_turn_fields)


def write_ragas_turns(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    """This is a format of its own, since a file of Ragas holds only one kind of sample."""
    _write_samples(selection, out, _multi_turn_fields)


def write_deepeval(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    out.write(b"[")
    for number, (row, labels) in enumerate(_rows_not_excluded(selection)):
        golden: Json = {
            "input": break_directives(row.question),
            "actual_output": break_directives(row.answer),
            "expected_output": break_directives(row.reference) or None,
            "retrieval_context": [break_directives(chunk) for chunk in _context(row)],
        }
        if labels:
            golden["additional_metadata"] = _without_directives({EXPORTED_LABELS: labels})
        separator = b",\n" if number else b"\n"
        out.write(separator + json.dumps(golden | _tools(row) | _evalapp_keys(row)).encode())
    out.write(b"\n]\n")


def _context(row: Row) -> list[str]:
    """What people label against, so that a framework's scores can be compared with the labels."""
    return row.context_for_judge(with_tool_results=not row.chunks_only)


def _write_samples(selection: Selection, out: IO[bytes], fields_of: Callable[[Row], Json]) -> None:
    for row, labels in _rows_not_excluded(selection):
        sample = fields_of(row) | {"retrieved_contexts": _context(row), "response": row.answer}
        if row.reference:
            sample["reference"] = row.reference
        if labels:  # A sample has no field for them, so Ragas's reader passes over this key.
            sample[EXPORTED_LABELS] = labels
        # The JSON is ASCII, since Ragas reads the file in the system's encoding.
        out.write(json.dumps(sample | _evalapp_keys(row)).encode() + b"\n")


def _single_turn_fields(row: Row) -> Json:
    """Ragas passes over the expected tools here, and evalapp's import reads them again."""
    fields: Json = {"user_input": row.question}
    if row.expected_tools is not None:
        fields["expected_tools"] = row.expected_tools
    return fields


def _multi_turn_fields(row: Row) -> Json:
    """Earlier turns lose their tool calls, since Ragas would compare those with this turn's."""
    said = [turn for turn in row.earlier_turns if turn.role != "tool"]
    fields = {"user_input": ragas_messages(said, row.question, row.tool_calls, row.answer)}
    if row.expected_calls is not None:
        fields["reference_tool_calls"] = [ragas_call(call) for call in row.expected_calls]
    return fields


def _tools(row: Row) -> Json:
    """A key is left out and never null, since DeepEval's reader of test cases fails on null."""
    if not row.is_about_tools:
        return {}
    lists = {"tools_called": row.tool_calls, "expected_tools": row.expected_calls}
    shaped = {
        key: [deepeval_call(call) for call in calls]
        for key, calls in lists.items()
        if calls is not None
    }
    return _without_directives(shaped)


def _without_directives(values: Json) -> Json:
    return dict(json.loads(break_directives(json.dumps(values))))


def _evalapp_keys(row: Row) -> dict[str, Any]:
    """Both frameworks ignore these keys, and evalapp's import reads them again."""
    keys = {"id": row.key, "rag_version": row.rag_version or None, "tags": row.tags}
    of_turns = {"conversation_id": row.conversation, "unscored_context": row.unscored_context}
    return keys | {key: value for key, value in of_turns.items() if value}


def _rows_not_excluded(selection: Selection) -> Iterator[tuple[Row, Json | None]]:
    """Each row with its labels."""
    for batch in selection.batches():
        with selection.reading(batch):
            ledgers = load(selection.dataset, batch)
        for ledger in ledgers:
            if not ledger.state.exclusion:
                yield ledger.row, settled_labels(ledger)
