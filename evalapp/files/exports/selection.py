"""Which rows an export takes, and how it is to be written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from django.urls import reverse

from evalapp.comparison.loading.overview import rows_of_slice
from evalapp.comparison.scope import Scope
from evalapp.judging.runs.selecting import filter_states
from evalapp.snapshots.reading import as_of
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset

DEFAULT_URL = "http://127.0.0.1:8000"  # that of `evalapp serve`


@dataclass(frozen=True)
class Options:
    filters: Mapping[str, str] = field(default_factory=dict)  # those of the Rows page
    slice: str = ""
    snapshot: str = ""  # its name; empty for the dataset as it is today
    # These two choose the labels behind a workbook's figures, as they do in a `Scope`.
    blind: bool = False
    ratings: bool | None = None
    no_names: bool = False
    semicolons: bool = False  # and decimal commas, for a CSV
    url: str = DEFAULT_URL  # the app's address, for links back to it


class Selection:
    """The rows that the options choose, and what every writer needs to describe them."""

    def __init__(self, dataset: Dataset, options: Options) -> None:
        self.options = options
        self.filters = {name: value for name, value in options.filters.items() if value}
        with as_of(dataset, options.snapshot) as self.dataset:
            states = filter_states(self.dataset, self.filters)
            self.row_ids = list(states.values_list("pk", flat=True))
            if options.slice:
                self.row_ids = sorted(rows_of_slice(self.dataset, self.row_ids, options.slice))
        self.kind_names = KindNames(self.dataset)
        self._aliases: dict[str, str] = {}

    @cached_property
    def has_kinds(self) -> bool:
        """Whether a kind of error counts on any row of the dataset."""
        return RowState.objects.of(self.dataset).exclude(kinds={}).exists()

    @property
    def query(self) -> dict[str, str]:
        """The filters, slice and snapshot, as the Export page has them in its address."""
        further = {"slice": self.options.slice, "snapshot": self.options.snapshot}
        return self.filters | {name: value for name, value in further.items() if value}

    @property
    def scope(self) -> Scope:
        """The scope of the figures about these rows."""
        options = self.options
        return Scope(
            rag_version=self.filters.get("rag_version", ""),
            slice=options.slice,
            blind=options.blind,
            ratings=options.ratings,
            snapshot=options.snapshot,
        )

    @property
    def words(self) -> str:
        """Such as "rag_version=v2, slice=length:short". Empty if all rows are chosen."""
        query = self.query
        query.pop("snapshot", None)
        if "annotator" in query:
            query["annotator"] = self.name_to_show(query["annotator"])
        return ", ".join(f"{name}={value}" for name, value in query.items())

    def name_to_show(self, person: str) -> str:
        """With `no_names`, each person is shown as "annotator" and a number."""
        if not self.options.no_names:
            return person
        return self._aliases.setdefault(person, f"annotator {len(self._aliases) + 1}")

    def url(self, page: str, *arguments: int) -> str:
        """A page of the comparison opens in the snapshot. The other pages show only today."""
        is_of_snapshot = self.options.snapshot and page.startswith("compare")
        query = {"snapshot": self.options.snapshot} if is_of_snapshot else None
        path = reverse(page, args=[self.dataset.pk, *arguments], query=query)
        return self.options.url.rstrip("/") + path
