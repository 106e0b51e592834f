"""Links between the comparison's pages, which keep the reader's scope."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse

_ABOUT_TWO_VERSIONS = ("compare_versions", "compare_report")


@dataclass(frozen=True)
class Links:
    dataset_id: int
    kept: dict[str, str]

    def to(self, page: str, *arguments: object, **asked: object) -> str:
        query = self.kept | asked if page.startswith(("compare", "label_first")) else asked
        if page not in _ABOUT_TWO_VERSIONS:
            query = {
                name: value for name, value in query.items() if name not in ("before", "after")
            }
        given = {name: value for name, value in query.items() if value not in (None, "")}
        path = reverse(page, args=[self.dataset_id, *arguments])
        return f"{path}?{urlencode(given)}" if given else path
