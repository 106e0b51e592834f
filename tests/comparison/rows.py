"""Rows whose oracle and scores can be read off the test."""

import html
import re

from evalapp.comparison.analysis import caching
from evalapp.comparison.analysis.analysing import analyse_scope
from evalapp.comparison.report import as_json
from evalapp.comparison.report.document import Report
from evalapp.comparison.scope import Scope
from tests.cast import labelled, row
from tests.files.exported import tables_of

RAGAS, LEGACY, DEEPEVAL = (
    f"{family}.faithfulness" for family in ("ragas", "ragas-legacy", "deepeval")
)
S, U, C, N = "supported", "unsupported", "contradicted", "not_a_claim"


def scored(key, oracle, fields=None, **scores):
    """An oracle in quarters, or None for no labels, and an imported score for each name."""
    external = [
        {"name": name, "metric": "faithfulness", "value": value} for name, value in scores.items()
    ]
    given = {"external_scores": external, **(fields or {})}
    if oracle is None:
        return row(str(key), **given)
    supported = round(oracle * 4)
    return labelled(str(key), {"a1": [S] * supported + [U] * (4 - supported)}, **given)


def board_of(dataset, number=0, **scope):
    return Report(dataset, analyse_scope(dataset, Scope(**scope))).boards[number]


def listed(lead, **query):
    return " ".join(
        entry.row.key for entry in lead.get("compare/review/", **query).context["entries"]
    )


def summary_of_page(lead, **query):
    """The Summary of the workbook that a page offers, as text."""
    page = lead.get("compare/figures/", **query).text
    link = html.unescape(re.search(r'href="([^"]+)">the workbook', page)[1])
    return str(list(tables_of(lead.client.get(link).getvalue())[0]["Summary"].values))


def report_of(dataset, **scope):
    """What `report --json` prints."""
    return as_json.report(*caching.current_with_tables(dataset, Scope(**scope)))
