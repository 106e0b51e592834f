"""Says what each line of a labelling sheet asks: a step, of a claim, a chunk or the whole row.

The key of a line on `support` is its claim's key. The key of a line on an own question is that of
its claim, chunk or row, and then a tag that stands for one version of the question.
"""

from collections.abc import Collection
from typing import NamedTuple

from evalapp.files.formats.sheet_keys import claim_keys, claim_texts, row_key, sources_mark
from labeling.annotation.labels.ledger import Ledger
from labeling.oracle.catalogue import Catalogue
from labeling.oracle.own_questions import step_of_version
from labeling.oracle.steps import Step
from labeling.text.storable import digest

_BEFORE_TAG = "-q"  # No other part of a key begins with this letter.


class Subject(NamedTuple):
    step: str
    place: int  # of the claim or chunk in its row
    text: str  # the claim, the chunk or the answer


def steps_by_tag(catalogue: Catalogue) -> dict[str, str]:
    """A tag is the same after a typo is mended, and in a dataset that was made from an export."""
    steps = {"": Step.SUPPORT.value}
    for key, question in catalogue.questions.items():
        for number, version in enumerate(question.versions, 1):
            identity = version.created.isoformat() if version.created else [number, version.text]
            steps[digest(key, identity)[:8]] = step_of_version(key, number)
    return steps


def tag_of(key: str) -> str:
    return key.partition(_BEFORE_TAG)[2]


def without_tag(key: str) -> str:
    return key.partition(_BEFORE_TAG)[0]


def subject_column(key: str) -> str:
    """The heading of the column that shows what the line with this key is about."""
    subject = without_tag(key).partition("-")[2]
    if subject.startswith("row"):
        return "answer"
    return "chunk" if subject.startswith("chunk") else "claim"


def subjects_of(
    ledger: Ledger, steps: dict[str, str], filled_keys: Collection[str] = ()
) -> dict[str, Subject]:
    """The row's lines, by their keys. `steps` has the wanted ones of `steps_by_tag`.

    `filled_keys` are those that a filled sheet has for the row.
    """
    specs = ledger.catalogue.steps
    units = {specs[step].unit for step in steps.values()}
    texts_by_unit = {unit: _texts_by_key(ledger, unit, filled_keys) for unit in units}
    return {
        key + (_BEFORE_TAG + tag if tag else ""): Subject(step, place, text)
        for tag, step in steps.items()
        for place, (key, text) in enumerate(texts_by_unit[specs[step].unit].items())
    }


def keys_of_claims(keys: Collection[str]) -> list[str]:
    return [without_tag(key) for key in keys if subject_column(key) == "claim"]


def _texts_by_key(ledger: Ledger, unit: str, filled_keys: Collection[str]) -> dict[str, str]:
    """The row's claims, its chunks or, for the whole row, its answer."""
    if unit == "claim":
        texts = claim_texts(ledger, keys_of_claims(filled_keys))
        return dict(zip(claim_keys(ledger, texts), texts, strict=True))
    row = ledger.row
    start, mark = row_key(row.digest), sources_mark(row)
    if unit == "chunk":
        return {f"{start}-chunk{rank}{mark}": chunk for rank, chunk in enumerate(row.contexts, 1)}
    return {f"{start}-row{mark}": row.answer}
