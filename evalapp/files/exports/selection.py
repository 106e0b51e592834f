"""Which rows an export takes, and how it is to be written."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.urls import reverse

from evalapp.comparison.loading.overview import rows_of_slice
from evalapp.judging.runs.selecting import filter_states
from labeling.datasets.models import Dataset

DEFAULT_URL = "http://127.0.0.1:8000"  # that of `evalapp serve`


@dataclass(frozen=True)
class Options:
    filters: Mapping[str, str] = field(default_factory=dict)  # those of the Rows page
    slice: str = ""
    no_names: bool = False
    semicolons: bool = False  # and decimal commas, for a CSV
    url: str = DEFAULT_URL  # the app's address, for links back to it


class Selection:
    """The rows that the options choose, and what every writer needs to describe them."""

    def __init__(self, dataset: Dataset, options: Options) -> None:
        self.dataset = dataset
        self.options = options
        self.filters = {name: value for name, value in options.filters.items() if value}
        self.row_ids = list(filter_states(dataset, self.filters).values_list("pk", flat=True))
        if options.slice:
            self.row_ids = sorted(rows_of_slice(dataset, self.row_ids, options.slice))
        self._aliases: dict[str, str] = {}

    @property
    def query(self) -> dict[str, str]:
        """The filters and the slice, as the Export page has them in its address."""
        query = dict(self.filters)
        if self.options.slice:
            query["slice"] = self.options.slice
        return query

    @property
    def words(self) -> str:
        """Such as "rag_version=v2, slice=length:short". Empty if all rows are chosen."""
        query = self.query
        if "annotator" in query:
            query["annotator"] = self.name_to_show(query["annotator"])
        return ", ".join(f"{name}={value}" for name, value in query.items())

    def name_to_show(self, person: str) -> str:
        """With `no_names`, each person is shown as "annotator" and a number."""
        if not self.options.no_names:
            return person
        return self._aliases.setdefault(person, f"annotator {len(self._aliases) + 1}")

    def url(self, page: str, *arguments: int) -> str:
        return self.options.url.rstrip("/") + reverse(page, args=[self.dataset.pk, *arguments])
