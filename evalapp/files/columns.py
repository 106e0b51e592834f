"""From the field names that Ragas, DeepEval and people use to those of the row format."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from evalapp.files.jsonl import Number, without_repeats
from evalapp.files.records import ScoredRow, Valued
from labeling.errors import InputError

NAMES = {
    "id": ("id",),
    "question": ("question", "user_input", "input", "query"),
    "contexts": (
        "contexts",
        "retrieved_contexts",
        "retrieved_context",
        "retrieval_context",
        "chunks",
    ),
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
_NO_SCORE = ("n/a", "#n/a", "na", "none", "null")
# The parts of a row that people write by hand, and in which every key is one of ours.
_NESTED = ("claims", "reference_claims", "row_labels", "human_scores", "external_scores")
_LIKE_A_LIST = re.compile(r"""\s*\[\s*(['"{]|\w+\(\w+=|\]\s*$)""")
_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_QUOTED_LIST = re.compile(rf"\s*\[(?:\s*(?:{_QUOTED.pattern})\s*+,?)*+\s*\]\s*")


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

    def rows_in(self, given: Any) -> Iterator[tuple[str, Any]]:
        """A value is one row, unless it wraps rows or holds them by column. Each has its place."""
        question, answer = self._column(given, "question"), self._column(given, "answer")
        if question and answer and isinstance(given[question], list | dict):
            if all(isinstance(column, type(given[question])) for column in given.values()):
                yield from _by_column(given, question)
                return
        elif not (question or answer) and (lists := dict(self._lists_of_rows(given))):
            if len(lists) > 1:
                names = " and ".join(f"`{name}`" for name in list(lists)[:20])
                raise InputError(f"{names} each hold rows. Save each list as a file of its own")
            ((name, rows),) = lists.items()
            if len(given) > 1:
                self.warnings[f"Everything outside `{name}` was left out"] += len(rows)
            yield from ((f", row {n} of `{name}`", row) for n, row in enumerate(rows, 1))
            return
        yield "", given

    def _column(self, given: Any, field: str) -> str | None:
        columns = given if isinstance(given, dict) else ()
        return next((one for one in columns if self._field(one) == field), None)

    def _lists_of_rows(self, given: Any, path: str = "") -> Iterator[tuple[str, list[Any]]]:
        for key, value in given.items() if isinstance(given, dict) else ():
            if isinstance(value, list) and any(self._column(one, "question") for one in value):
                yield path + key, value
            else:
                yield from self._lists_of_rows(value, f"{path}{key}.")

    def translate(self, given: Any) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise InputError('a row must be a JSON object, such as {"question": …, "answer": …}')
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for column, value in given.items():
            found[self._field(column)][column] = value
        others = found.pop("", {})
        self._take_context(found, others)
        row = {field: _only(field, columns) for field, columns in found.items()}
        for field in ("question", "answer"):
            if field not in row:
                raise InputError(
                    f"there is no {field}. Name it {', '.join(NAMES[field])}, or map "
                    f"{field}=COLUMN. The row has: {', '.join(list(given)[:20]) or 'nothing'}"
                )
            if row[field] is None:
                row[field] = ""
        if row.get("contexts") is not None:
            is_deepevals = "retrieval_context" in map(plain_name, found["contexts"])
            row["contexts"] = self._chunks(row["contexts"], is_deepevals)
        if _is_plain_list(row.get("reference")):
            row["reference"] = _joined("\n", row["reference"])
        if isinstance(row.get("scores"), dict):  # not our list, but the user's own scores by name
            others = without_repeats([*others.items(), *row.pop("scores").items()])
        row.update({field: _with_plain_keys(row[field]) for field in _NESTED if field in row})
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
            if _LIKE_A_LIST.match(value):
                return self._chunks(_list_from_text(value), is_deepevals)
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
                score = {"name": column, "metric": metric[0], "value": _score(column, value)}
                scores = [*scores, score]
            elif isinstance(value, list | dict):
                self.warnings[f"`{column}` was left out, since it is not a plain value"] += bool(
                    value
                )
            elif value not in (None, ""):
                tags.setdefault(column, _as_tag(value))
        row.update(tags=tags, external_scores=scores)


def _by_column(columns: dict[str, Any], question: str) -> Iterator[tuple[str, Any]]:
    """Lists, as `datasets` has them, or objects keyed by the index, as pandas writes them."""
    cells = {
        name: column if isinstance(column, dict) else dict(enumerate(column))
        for name, column in columns.items()
    }
    for name, column in cells.items():
        if column.keys() != cells[question].keys():
            raise InputError(f"the columns `{question}` and `{name}` do not have the same rows")
    for number, index in enumerate(cells[question], 1):
        yield f", row {number}", {name: column[index] for name, column in cells.items()}


def _list_from_text(text: str) -> Any:
    """A list that has been through a CSV cell, as JSON, Python or NumPy spell it."""
    with suppress(ValueError):
        return json.loads(text, parse_constant=lambda _: None)
    if _QUOTED_LIST.fullmatch(text):
        # One at a time: NumPy writes no commas, and Python would glue its strings into one.
        with suppress(SyntaxError, ValueError):
            return [ast.literal_eval(one) for one in _QUOTED.findall(text)]
    raise InputError("the chunks are a list written as text. Give them as a JSON list of texts")


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return without_repeats([(plain_name(k), _with_plain_keys(v)) for k, v in value.items()])
    return [_with_plain_keys(one) for one in value] if isinstance(value, list) else value


def _score(column: str, value: Any) -> float | None:
    if isinstance(value, str) and value.strip().lower() in _NO_SCORE:
        return None
    try:
        return Valued(value=value).value
    except ValidationError as error:
        raise InputError(
            f"`{column}` is {_as_tag(value)[:40]}, but a score is a number such as 0.5. "
            "Scale scores to 0..1"
        ) from error


def _only(field: str, columns: dict[str, Any]) -> Any:
    filled = {column: value for column, value in columns.items() if not is_blank(value)}
    first = next(iter((filled or columns).values()))
    if any(value != first for value in filled.values()):
        both = " and ".join(f"`{column}`" for column in filled)
        raise InputError(f"{both} could each be the {field}. Choose one: map {field}=COLUMN")
    return first


def _chunk_text(chunk: Any) -> Any:
    if not isinstance(chunk, dict):
        return chunk
    parts = {plain_name(key): value for key, value in chunk.items()}
    return next((parts[key] for key in ("text", "page_content", "content") if key in parts), chunk)


def _as_tag(value: Any) -> str:
    if _is_plain_list(value):
        return _joined(", ", value)
    return str(value) if isinstance(value, str | Number) else json.dumps(value, ensure_ascii=False)


def _is_plain_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(one, list | dict) for one in value)


def _joined(separator: str, values: list[Any]) -> str:
    return separator.join(_as_tag(one) for one in values if one is not None)


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})
