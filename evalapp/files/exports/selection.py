"""Which rows an export takes, and how it is to be written."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.urls import reverse

from evalapp.comparison.loading.overview import rows_of_slice
from evalapp.judging.runs.selecting import filtered
from labeling.datasets.models import Dataset

DEFAULT_URL = "http://127.0.0.1:8000"  # that of `evalapp serve`


@dataclass(frozen=True)
class Options:
    filters: Mapping[str, str] = field(default_factory=dict)  # those of the Rows page
    slice: str = ""
    no_names: bool = False
    semicolons: bool = False  # and decimal commas, for a CSV
    url: str = DEFAULT_URL  # of the app, for links back to it


class Selection:
    def __init__(self, dataset: Dataset, rag_version: str | None, options: Options | None) -> None:
        self.dataset, self.options = dataset, options or Options()
        given = {**self.options.filters, **({"rag_version": rag_version} if rag_version else {})}
        self.filters = {name: value for name, value in given.items() if value}
        self.row_ids = list(filtered(dataset, self.filters).values_list("pk", flat=True))
        if self.options.slice:
            self.row_ids = sorted(rows_of_slice(dataset, self.row_ids, self.options.slice))
        self._aliases: dict[str, str] = {}

    @property
    def words(self) -> str:
        given = self.filters | ({"slice": self.options.slice} if self.options.slice else {})
        if "annotator" in given:
            given["annotator"] = self.name(given["annotator"])
        return ", ".join(f"{name}={value}" for name, value in given.items())

    def name(self, person: str) -> str:
        """Without names, each person is still told from the others."""
        if not self.options.no_names:
            return person
        return self._aliases.setdefault(person, f"annotator {len(self._aliases) + 1}")

    def url(self, page: str, *arguments: int) -> str:
        return self.options.url.rstrip("/") + reverse(page, args=[self.dataset.pk, *arguments])
