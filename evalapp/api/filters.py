"""The filters of the Rows page, for every route that selects rows."""

from typing import Any

from pydantic import Field

from evalapp.api.shapes import Input, Phrase
from evalapp.judging.runs.selecting import FILTERS
from labeling.annotation.leading.searching import RowFilter
from labeling.text.storable import Name


def _field_with_choices(name: str) -> Any:
    """Lists the choices in the OpenAPI document. The Rows page's form checks the value."""
    field: Any = RowFilter.base_fields[name]
    return Field(default="", json_schema_extra={"enum": [value for value, _ in field.choices]})


class RowFilters(Input):
    rag_version: Name = ""
    state: Name = _field_with_choices("state")
    verdict: Name = _field_with_choices("verdict")
    """Rows with a claim that is settled so."""
    tag: Phrase = ""
    """`name`, or `name=value`."""
    annotator: Name = ""
    """Rows that they have labelled or skipped, or that are assigned to them.

    With a state such as `has_support_labels`, only the rows on which their own labels count.
    """
    note: Name = ""
    """Rows with a note that holds all these words."""
    kind: Name = ""
    """Rows on which this kind of error counts."""
    q: Name = ""
    """Text in the id, question, answer or reference."""

    @property
    def filters(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in FILTERS if getattr(self, name)}
