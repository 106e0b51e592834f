"""Why a score and the oracle disagree on a row."""

from enum import Flag, auto


class Cause(Flag):
    DEFINITION = auto()
    PASSED_BAD = auto()
    FAILED_GOOD = auto()
    EXTRACTION = auto()
    CHUNK = auto()
    NO_USABLE_SCORE = auto()
    SAME_SCORE = auto()
    HIGHER = auto()
    LOWER = auto()
    PINS_DIFFER = auto()

    @property
    def keys(self) -> list[str]:
        """The names of these causes, as they are written in URLs and files."""
        return [str(cause.name).lower() for cause in self]

    @property
    def words(self) -> str:
        return " · ".join(WORDS[cause] for cause in self)


NO_CAUSE = Cause(0)
WORDS = {
    Cause.DEFINITION: "Definition",
    Cause.PASSED_BAD: "The judge passed a bad claim",
    Cause.FAILED_GOOD: "The judge failed a good claim",
    Cause.EXTRACTION: "Extraction dropped, invented or split a claim",
    Cause.CHUNK: "A chunk judged differently",
    Cause.NO_USABLE_SCORE: "No usable score",
    Cause.SAME_SCORE: "Same score from different claims",
    Cause.HIGHER: "Scored higher than labelled",
    Cause.LOWER: "Scored lower than labelled",
    Cause.PINS_DIFFER: "The pins differ",
}
BY_KEY = {cause.keys[0]: cause for cause in Cause}
