"""The filters of the Rows page and the scope of the comparison, for the routes that take them."""

from typing import Any

from pydantic import Field

from evalapp.api.shapes import Input, Phrase
from evalapp.comparison.analysis.sections.versions import check_versions
from evalapp.comparison.scope import Scope
from evalapp.judging.runs.selecting import FILTERS
from labeling.annotation.leading.searching import RowFilter
from labeling.datasets.models import Dataset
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


class ScopeFields(Input):
    rag_version: Name = ""
    slice: Phrase = ""
    """Such as `tag:lang=en` or `length:short`."""
    blind: bool = False
    """Without the labels that were made after seeing scores."""
    ratings: bool | None = None
    """Against imported ratings, or against labels. By default, against those that can answer."""

    def scope_in(self, dataset: Dataset) -> Scope:
        scope = Scope.of(self.model_dump())
        check_versions(dataset, scope)
        return scope
