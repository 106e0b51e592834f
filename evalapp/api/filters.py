"""The filters of the Rows page, for every route that selects rows."""

from typing import Any

from pydantic import Field

from evalapp.api.shapes import Input, Phrase
from evalapp.judging.runs.selecting import FILTERS
from labeling.annotation.leading.searching import RowFilter
from labeling.text.storable import Name


def _choice(name: str) -> Any:
    """For the reference. The page's own form does the checking."""
    field: Any = RowFilter.base_fields[name]
    return Field(default="", json_schema_extra={"enum": [value for value, _ in field.choices]})


class RowFilters(Input):
    rag_version: Name = ""
    state: Name = _choice("state")
    verdict: Name = _choice("verdict")
    """Rows with a claim that is settled so."""
    tag: Phrase = ""
    """`name`, or `name=value`."""
    annotator: Name = ""
    """Rows that they have labelled or skipped, or that are assigned to them.

    With a state such as `has_support_labels`, only the rows on which their own labels count.
    """
    q: Name = ""
    """Text in the id, question, answer or reference."""

    @property
    def filters(self) -> dict[str, str]:
        return {name: value for name in FILTERS if (value := getattr(self, name))}
