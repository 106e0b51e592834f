"""The questions that a team writes for itself, as a dataset stores them and a file carries them."""

import re
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from labeling.text.storable import Record, require_storable

MAX_KEY = 40
MAX_QUESTIONS = 50
MAX_VERSIONS = 200
MAX_QUESTION_TEXT = 500
MAX_GUIDELINES = 10_000
_KEY = re.compile(r"[a-z][a-z0-9_-]*")


class Scale(StrEnum):
    YES_NO = "yes-no"
    ONE_TO_FIVE = "1-5"


class Per(StrEnum):
    ROW = "row"
    CLAIM = "claim"
    CHUNK = "chunk"


class YesNo(StrEnum):
    YES = "yes"
    NO = "no"


def _checked_key(key: str) -> str:
    if key != key.lower() and _KEY.fullmatch(key.lower()):
        raise ValueError(
            f"A key is in lower case, so that no two differ only in case. Write {key.lower()[:60]}."
        )
    if len(key) > MAX_KEY or not _KEY.fullmatch(key):
        raise ValueError(
            f"{key[:60]!r} cannot be a key. A key starts with a letter, and has at most {MAX_KEY} "
            "letters from a to z, digits, _ and -, such as citations_right."
        )
    return key


def _checked_text(text: str) -> str:
    if not text.strip():
        raise ValueError("Write the question that people are to answer.")
    return " ".join(text.split())


def _with_plain_line_ends(text: str) -> str:
    """A browser sends CRLF, which must not make unchanged guidelines look changed."""
    return text.replace("\r\n", "\n").strip()


Key = Annotated[str, AfterValidator(_checked_key)]
QuestionText = Annotated[
    str,
    StringConstraints(max_length=MAX_QUESTION_TEXT),
    AfterValidator(require_storable),
    AfterValidator(_checked_text),
]
Guidelines = Annotated[
    str,
    StringConstraints(max_length=MAX_GUIDELINES),
    AfterValidator(require_storable),
    AfterValidator(_with_plain_line_ends),
]


def folded(name: str) -> str:
    """What is left of a name without its case, and with one sign for all that joins words."""
    return "_".join(name.lower().replace("-", " ").replace("_", " ").split())


class QuestionVersion(Record):
    """What a question meant for a time. Labels answer one version, and count for no other."""

    text: QuestionText
    guidelines: Guidelines = ""
    scale: Scale = Scale.YES_NO
    per: Per = Per.ROW
    good: YesNo = YesNo.YES
    # It tells the version in any export, even if its words have been mended since.
    created: datetime | None = None

    @model_validator(mode="after")
    def _five_is_best(self) -> Self:
        if self.scale == Scale.ONE_TO_FIVE and self.good == YesNo.NO:
            raise ValueError("Only a yes-no question can have no as its good answer. 5 is best.")
        return self

    def asks_the_same_as(self, other: "QuestionVersion") -> bool:
        has_same_words = (self.text, self.guidelines) == (other.text, other.guidelines)
        return has_same_words and self.has_form_of(other)

    def has_form_of(self, other: "QuestionVersion") -> bool:
        """Whether the two differ in nothing but their words."""
        return (self.scale, self.per, self.good) == (other.scale, other.per, other.good)


class OwnQuestion(Record):
    key: Key
    versions: list[QuestionVersion] = Field(min_length=1, max_length=MAX_VERSIONS)  # oldest first
    version: int = 1  # The present one. It is the last, unless a lead has gone back.
    retired: bool = False  # It is no longer asked. Its labels and its oracle stay.

    @model_validator(mode="after")
    def _has_its_version(self) -> Self:
        if "version" not in self.model_fields_set:
            self.version = len(self.versions)
        if not 1 <= self.version <= len(self.versions):
            raise ValueError(f"the question {self.key} has no version {self.version}")
        return self

    @property
    def current(self) -> QuestionVersion:
        return self.versions[self.version - 1]

    @property
    def step(self) -> str:
        return step_of_version(self.key, self.version)


def step_of_version(key: str, version: int) -> str:
    """Each version is a step of its own, so that no query or open page can mix two of them."""
    return key if version == 1 else f"{key}@{version}"


def key_and_version(step: str) -> tuple[str, int]:
    """The reverse of `step_of_version`. A built-in step is its own key."""
    key, _, version = step.partition("@")
    return key, int(version or 1)
