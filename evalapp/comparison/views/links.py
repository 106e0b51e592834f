"""Links between the comparison's pages, which keep the reader's scope."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse

_ABOUT_TWO_VERSIONS = ("compare_versions", "compare_report")


@dataclass(frozen=True)
class Links:
    dataset_id: int
    kept: dict[str, str]  # the parameters that links within the comparison carry along

    def to(self, page: str, *arguments: object, **parameters: object) -> str:
        query = (
            self.kept | parameters if page.startswith(("compare", "label_first")) else parameters
        )
        if page not in _ABOUT_TWO_VERSIONS:
            query = {
                name: value for name, value in query.items() if name not in ("before", "after")
            }
        filled = {name: value for name, value in query.items() if value not in (None, "")}
        path = reverse(page, args=[self.dataset_id, *arguments])
        return f"{path}?{urlencode(filled)}" if filled else path
