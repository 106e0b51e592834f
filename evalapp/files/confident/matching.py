"""Finds the rows that Confident AI already has, since a push there only ever appends."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable

from evalapp.files.columns.nested_values import EXPORTED_LABELS
from evalapp.files.confident.goldens import METADATA, content_of, mark_of, metadata_of, own_keys_of
from evalapp.masking.masker import PLACEHOLDER, Masker
from labeling.text.storable import Json

Key = Callable[[Json], Hashable]


def match(ours: list[Json], theirs: list[Json]) -> dict[int, int]:
    """For each of our goldens that they have, its place among theirs. No golden is used twice."""
    places: dict[int, int] = {}
    for our_key, their_key in _WAYS_TO_MATCH:
        taken = set(places.values())
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for place, golden in enumerate(theirs):
            if place not in taken and (key := their_key(golden)):
                free[key].append(place)
        for number, golden in enumerate(ours):
            if number not in places and (candidates := free.get(our_key(golden))):
                places[number] = candidates.popleft()
    return places


def without_masked_reference(ours: Json, theirs: Json, masker: Masker) -> Json:
    """A reference that is only theirs with masks in it is no news, and must not replace theirs."""
    reference = ours.get("expected_output") or ""
    if PLACEHOLDER.search(reference) and reference == masker.mask(theirs).get("expected_output"):
        return ours | {"expected_output": None}
    return ours


def is_outdated(theirs: Json, ours: Json) -> bool:
    """A row's question, chunks and answer never change, but its reference and its labels do."""
    reference = ours.get("expected_output")
    if reference and reference != theirs.get("expected_output"):
        return True
    labels = metadata_of(ours).get(EXPORTED_LABELS)
    return bool(labels) and labels != metadata_of(theirs).get(EXPORTED_LABELS)


def brought_up_to_date(theirs: Json, ours: Json) -> Json:
    """All else at Confident AI stays, and so do its labels and reference if the row has none."""
    metadata = metadata_of(theirs) | metadata_of(ours)
    reference = ours.get("expected_output") or theirs.get("expected_output")
    return theirs | {"expected_output": reference, METADATA: metadata}


def _row_and_content(golden: Json) -> Hashable:
    own = own_keys_of(golden)
    return str(own.get("id")), str(own.get("rag_version")), content_of(golden)


def _content_unless_pushed(golden: Json) -> str:
    return "" if own_keys_of(golden) else content_of(golden)


def _id_unless_pushed(golden: Json) -> str:
    return "" if own_keys_of(golden) else str(golden.get("id", ""))


def _row_id(golden: Json) -> str:
    return str(own_keys_of(golden)["id"])


# Each pair gives the key of one of our goldens and of one of theirs. The surest comes first.
_WAYS_TO_MATCH: tuple[tuple[Key, Key], ...] = (
    (mark_of, mark_of),  # This installation pushed it, even if it was masked or edited since.
    (_row_and_content, _row_and_content),  # Another installation pushed it.
    (content_of, _content_unless_pushed),  # It came there in another way.
    (_row_id, _id_unless_pushed),  # The row was pulled from it, and masked on the way.
)
