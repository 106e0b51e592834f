"""The limits on a request, a trace and a file of traces."""

from datetime import timedelta

from labeling.errors import InputError

MAX_BODY = 20 * 2**20  # also once it is unpacked, as the OTLP specification recommends
MAX_SPANS_IN_REQUEST = 20_000
MAX_DATASETS_IN_REQUEST = 20
MAX_SPANS_IN_TRACE = 2_000
MAX_NESTING = 20  # of an attribute's value
MAX_FILE = 512 * 2**20  # also once it is unpacked
MAX_SPANS_IN_MEMORY = 1_000_000  # of some files, or of one pull
KEPT_WITHOUT_ROW = timedelta(days=30)  # A trace that made no row is then forgotten.


class TooLarge(InputError):
    pass


def check_span_count(spans: int, advice: str) -> None:
    if spans > MAX_SPANS_IN_MEMORY:
        raise TooLarge(f"There are over {MAX_SPANS_IN_MEMORY:,} spans. {advice}")
