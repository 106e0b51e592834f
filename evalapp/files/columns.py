"""From the field names that Ragas, DeepEval and people use to those of the row format."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from evalapp.files.records import ScoredRow
from labeling.errors import InputError

NAMES = {
    "id": ("id",),
    "question": ("question", "user_input", "input", "query"),
    "contexts": ("contexts", "retrieved_contexts", "retrieval_context", "chunks"),
    "answer": ("answer", "response", "actual_output"),
    "reference": ("reference", "ground_truth", "ground_truths", "expected_output"),
    "rag_version": ("rag_version",),
}
_FIELD_BY_NAME = {name: name for name in ScoredRow.model_fields} | {
    name: field for field, names in NAMES.items() for name in names
}
_METRIC = re.compile(
    r"faithfulness(_with_hhem)?|answer_(relevancy|correctness|similarity)|semantic_similarity"
    r"|context(ual)?_(precision|recall|relevancy|utilization|entity_recall)|factual_correctness"
)


@lru_cache(maxsize=4096)
def plain_name(column: str) -> str:
    """`actualOutput`, `Actual Output` and `ACTUAL-OUTPUT` are all `actual_output`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower()))


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        name, _, column = (part.strip() for part in pair.partition("="))
        field = _FIELD_BY_NAME.get(plain_name(name))
        if field not in NAMES or not column:
            raise InputError(f"Cannot map {pair!r}. Give FIELD=COLUMN for: {', '.join(NAMES)}.")
        mapping[field] = column
    return mapping


class Columns:
    def __init__(self, mapping: dict[str, str]) -> None:
        self._mapped = {plain_name(column): field for field, column in mapping.items()}
        self.unseen = dict(mapping)
        self.warnings: Counter[str] = Counter()  # each with the number of rows that it is about

    def translate(self, given: Any) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise InputError('a row must be a JSON object, such as {"question": …, "answer": …}')
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for column, value in given.items():
            found[self._field(column)][column] = None if _is_nan(value) else value
        others = found.pop("", {})
        self._take_context(found, others)
        row = {field: _only(field, columns) for field, columns in found.items()}
        for field in ("question", "answer"):
            if field not in row:
                raise InputError(
                    f"there is no {field}. Name it {', '.join(NAMES[field])}, or map "
                    f"{field}=COLUMN. The row has: {', '.join(list(given)[:20]) or 'nothing'}"
                )
        if row["answer"] is None:
            row["answer"] = ""
        if row.get("contexts") is not None:
            is_deepevals = "retrieval_context" in map(plain_name, found["contexts"])
            row["contexts"] = self._chunks(row["contexts"], is_deepevals)
        if isinstance(reference := row.get("reference"), list) and all(map(_is_text, reference)):
            row["reference"] = "\n".join(reference)
        self._take_others(row, others)
        return row

    def _field(self, column: str) -> str:
        name = plain_name(column)
        if field := self._mapped.get(name):
            self.unseen.pop(field, None)
            return field
        field = _FIELD_BY_NAME.get(name, "")
        return "" if field in self._mapped.values() else field

    def _take_context(self, found: dict[str, dict[str, Any]], others: dict[str, Any]) -> None:
        """`context` is the chunks, except in DeepEval, where it is the ideal text."""
        column = next((one for one in others if plain_name(one) == "context"), None)
        if column is None or others[column] is None:
            return
        value = others.pop(column)
        is_deepevals = "actual_output" in map(plain_name, found.get("answer", ()))
        if "contexts" in found or is_deepevals:
            self.warnings[
                f"`{column}` was left out. If it holds the retrieved chunks, map contexts={column}"
            ] += 1
        else:
            found["contexts"][column] = value

    def _chunks(self, value: Any, is_deepevals: bool) -> Any:
        if isinstance(value, str):
            if re.match(r"""\s*\[\s*(['"]|\]\s*$)""", value):
                try:
                    return self._chunks(json.loads(value), is_deepevals)
                except (ValueError, RecursionError) as error:
                    raise InputError(
                        "the chunks are a list written as text, not as JSON"
                    ) from error
            if is_deepevals and "|" in value:
                self.warnings[
                    "The chunks were split at each `|`, which is how DeepEval joins them. "
                    "A `|` inside a chunk splits it too: save as JSON to keep such chunks whole"
                ] += 1
                return value.split("|")
            return [value] if value.strip() else []
        return [_chunk_text(chunk) for chunk in value] if isinstance(value, list) else value

    def _take_others(self, row: dict[str, Any], others: dict[str, Any]) -> None:
        tags = row.get("tags") or {}
        if isinstance(tags, str | list):
            tags = {"tags": tags}
        scores = row.get("external_scores") or []
        if not isinstance(tags, dict) or not isinstance(scores, list):
            return  # the record's own check names the fault
        tags = {name: _as_tag(value) for name, value in tags.items() if value is not None}
        for column, value in others.items():
            if metric := _METRIC.fullmatch(plain_name(column.partition("(")[0])):
                scores = [*scores, {"name": column, "metric": metric[0], "value": value}]
            elif isinstance(value, list | dict):
                self.warnings[f"`{column}` was left out, since it is not a plain value"] += bool(
                    value
                )
            elif value not in (None, ""):
                tags.setdefault(column, _as_tag(value))
        row.update(tags=tags, external_scores=scores)


def _only(field: str, columns: dict[str, Any]) -> Any:
    filled = {column: value for column, value in columns.items() if value is not None}
    first = next(iter(filled.values()), None)
    if any(value != first for value in filled.values()):
        both = " and ".join(f"`{column}`" for column in filled)
        raise InputError(f"{both} could each be the {field}. Choose one: map {field}=COLUMN")
    return first


def _chunk_text(chunk: Any) -> Any:
    if isinstance(chunk, dict):
        return next(
            (chunk[key] for key in ("text", "page_content", "content") if key in chunk), chunk
        )
    return chunk


def _as_tag(value: Any) -> str:
    if isinstance(value, list) and all(map(_is_text, value)):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_nan(value: Any) -> bool:
    """pandas writes an empty cell as NaN."""
    return isinstance(value, float) and value != value
