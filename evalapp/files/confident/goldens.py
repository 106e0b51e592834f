"""Turns a row of the `deepeval` export into a golden for Confident AI, and back."""

import io
import json

from django.utils.crypto import salted_hmac

from evalapp.files.exports.exporting import FORMATS
from evalapp.files.exports.selection import Selection
from evalapp.masking.masker import Masker
from labeling.text.storable import Json, digest

# A golden has no field for these keys of the export, so they travel in its metadata.
_OWN_KEYS = ("id", "rag_version", "tags", "conversation_id", "unscored_context")
_OWN = "evalapp"
METADATA = "additional_metadata"


def goldens_of(selection: Selection, masker: Masker | None) -> list[Json]:
    export = io.BytesIO()
    FORMATS["deepeval"].write(selection, export)
    return [_as_golden(row, masker) for row in json.loads(export.getvalue())]


def _as_golden(exported: Json, masker: Masker | None) -> Json:
    # The mark is the same with and without masking. It is keyed, so it gives no masked value away.
    identity = digest(exported["id"], exported["rag_version"], content_of(exported))
    mark = salted_hmac("evalapp golden", identity, algorithm="sha256").hexdigest()[:32]
    golden = dict(masker.mask(exported, spare=exported.keys()) if masker else exported)
    own = {key: golden.pop(key) for key in _OWN_KEYS if key in golden}
    own |= {"mark": mark, "masked": masker is not None}
    return golden | {METADATA: metadata_of(golden) | {_OWN: own}}


def as_row(golden: Json) -> Json:
    """What a file of DeepEval's would hold. A golden that evalapp pushed gets its own keys back."""
    row, own = dict(golden), own_keys_of(golden)
    if own:
        row[METADATA] = {key: value for key, value in metadata_of(golden).items() if key != _OWN}
    return row | {key: own[key] for key in _OWN_KEYS if key in own}


def has_an_answer(golden: Json) -> bool:
    if is_multi_turn(golden):
        return any(turn.get("role") == "assistant" for turn in golden["turns"])
    return bool(str(golden.get("actual_output", "")).strip())


def is_multi_turn(golden: Json) -> bool:
    return "turns" in golden


def content_of(golden: Json) -> str:
    texts = (golden.get(name) or "" for name in ("input", "actual_output", "retrieval_context"))
    return digest(*texts)


def metadata_of(golden: Json) -> Json:
    metadata = golden.get(METADATA)
    return metadata if isinstance(metadata, dict) else {}


def own_keys_of(golden: Json) -> Json:
    own = metadata_of(golden).get(_OWN)
    return own if isinstance(own, dict) else {}


def mark_of(golden: Json) -> str:
    """Empty unless evalapp pushed the golden."""
    return str(own_keys_of(golden).get("mark", ""))


def was_pushed_masked(golden: Json) -> bool:
    return bool(own_keys_of(golden).get("masked"))
