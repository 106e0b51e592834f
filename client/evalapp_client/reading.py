"""Turns the API's rows and scores into flat dicts, which fit a table and join on `row_id`."""

from collections.abc import Iterable

from evalapp_client.connection import Json
from evalapp_client.records import Records

_OF_ROW = ("id", "rag_version", "row_id")
_LABEL_COLUMNS = ("id", "claim", "verdict", "rag_version", "row_id", "question", "labels")
_ROW_COLUMNS = (*_OF_ROW, "question", "contexts", "answer", "reference", "tags", "stage", "oracles")
_SCORE_COLUMNS = (
    "id",
    "spec",
    "value",
    "outcome",
    "rag_version",
    "row_id",
    "pin",
    "judge",
    "cost",
    "time",
    "score_id",
)


def labels_in(rows: Iterable[Json]) -> Records:
    claims = (
        row | {"claim": claim["text"], "verdict": claim.get("verdict"), "labels": claim["labels"]}
        for row in rows
        if not row["labelling"].get("exclusion")
        for claim in row["claims"]
    )
    return _with_columns(claims, _LABEL_COLUMNS)


def rows_in(rows: Iterable[Json]) -> Records:
    return _with_columns(({"oracles": {}} | row for row in rows), _ROW_COLUMNS)


def scores_in(scores: Iterable[Json]) -> Records:
    return _with_columns(map(_flat_score, scores), _SCORE_COLUMNS)


def _flat_score(score: Json) -> Json:
    # A framework may return 1.0 for a reply that it could not use, and no mean may count that.
    value = score["value"] if score["outcome"] == "scored" else None
    return score | {"id": score["row_key"], "score_id": score["id"], "value": value}


def _with_columns(records: Iterable[Json], columns: tuple[str, ...]) -> Records:
    return Records(({column: record[column] for column in columns} for record in records), columns)
