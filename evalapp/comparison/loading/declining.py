"""Whether an answer declines: by its labels, else by its text, else by what a judge found."""

import re

from evalapp.comparison.loading.labels import RowLabels
from evalapp.comparison.loading.oracles import own_oracle
from evalapp.judging.models import Pin
from evalapp.judging.outcomes import Outcome
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import Step, Verdict

BRIEF = 400  # characters; a longer answer goes on to say something

_APOLOGY = r"(?:(?:i(?: a|')m (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|unfortunately)\W+)?"
_DOES_NOT = r"(?:do(?:es)?(?: not|n't))"
_CANNOT = r"(?:can(?:not|'t| not)|could(?: not|n't)|(?:am |was )?(?:unable|not able) to)"
_SOURCES = r"the (?:\w+ )?(?:documents?|contexts?|passages?|sources?)(?: provided)?"
_KNOWLEDGE = r"(?:information|answer|details|knowledge)"
_PHRASES = (
    rf"i {_DOES_NOT} (?:know|have [^.]*?{_KNOWLEDGE})",
    rf"i(?:'m)? {_CANNOT} (?:answer|find|help|say|provide|determine)",
    rf"{_SOURCES} {_DOES_NOT} (?:say|contain|mention|provide|specify|include)",
    rf"(?:there is |i have )?(?:no|not enough|insufficient) (?:\w+ )?{_KNOWLEDGE}",
)
_DECLINES = re.compile(rf"\W*{_APOLOGY}(?:but )?(?:{'|'.join(_PHRASES)})\b", re.IGNORECASE)
# A refusal may end with a word of advice. More than that is an answer after all.
_GOES_ON = re.compile(r"\b(?:however|but|although)\b|[.!?] .{80}", re.IGNORECASE)


def declines(labels: RowLabels, text_declines: bool, judge_found_no_claim: bool) -> bool:
    if verdict := labels.verdict_on_row(Step.DECLINE):
        return verdict != "answered"
    if text_declines:
        return True
    if on_claims := labels.settled.get(Step.SUPPORT):
        return set(on_claims) == {Verdict.NOT_A_CLAIM}
    return judge_found_no_claim


def found_no_claim(pin: Pin, outcome: str) -> bool:
    """Whether the judge found no claim in the answer. Only faithfulness looks for them there."""
    return outcome == Outcome.NO_CLAIMS and own_oracle(pin) == Oracle.FAITHFULNESS


def sounds_declining(answer: str) -> bool:
    """Whether the text is empty, or is a refusal and little else. It knows only English."""
    text = " ".join(answer.replace("’", "'").split())
    if not any(map(str.isalnum, text)):
        return True
    opening = _DECLINES.match(text)
    return opening is not None and not _GOES_ON.search(text, opening.end())
