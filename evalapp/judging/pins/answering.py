"""Which of a team's own questions a pin answers, and which version of it.

Datasets share pins but not questions, so the answer is worked out anew for each dataset.
"""

import re
from typing import NamedTuple

from evalapp.judging.metrics.g_eval import G_EVAL
from evalapp.judging.models import Pin
from labeling.oracle.catalogue import Catalogue
from labeling.oracle.own_questions import OwnQuestion

# In its results, DeepEval calls the GEval named `tone` "tone [GEval]" or "tone (GEval)".
_G_EVAL_SUFFIX = re.compile(r"[\s_]*[\[(]?g_?eval[\])]?\s*\Z", re.IGNORECASE)
_WITH_VERSION = re.compile(r"(.+)@([1-9][0-9]{0,9})")


class Answered(NamedTuple):
    """The question that a pin answers."""

    question: OwnQuestion
    version: int | None  # None if neither the pin nor a lead says which

    @property
    def is_outdated(self) -> bool:
        return self.version not in (None, self.question.version)

    @property
    def is_in_doubt(self) -> bool:
        return self.version is None and len(self.question.versions) > 1

    @property
    def name(self) -> str:
        """Such as `tone@2`. A pairing is stored so, and thus lapses if the meaning changes."""
        return f"{self.question.key}@{self.version or self.question.version}"


def answered_by_name(catalogue: Catalogue, name: str) -> Answered | None:
    """Reads a question's key, with or without its version."""
    with_version = _WITH_VERSION.fullmatch(name)
    question = catalogue.question_named(with_version[1] if with_version else name)
    if question is None:
        return None
    return Answered(question, int(with_version[2]) if with_version else None)


def answered_by(catalogue: Catalogue, pin: Pin, paired_with: str) -> Answered | None:
    """A lead's pairing comes before the pin's own name, until it has lapsed."""
    named = _named_by(catalogue, pin)
    if not paired_with:
        return named
    paired = answered_by_name(catalogue, paired_with)
    if paired and paired.is_outdated and named:
        return named
    return paired


def _named_by(catalogue: Catalogue, pin: Pin) -> Answered | None:
    if pin.metric is G_EVAL:
        name = pin.options.get("name", "")
    elif not pin.is_external:
        return None
    elif pin.definition["metric"] == G_EVAL.name:
        name = _G_EVAL_SUFFIX.sub("", pin.definition["name"])
    else:
        name = pin.definition["metric"]
    question = catalogue.question_named(name)
    return Answered(question, pin.options.get("question_version")) if question else None
