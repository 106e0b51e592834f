"""Drafts the judge of a team's own question, as a GEval of its text and its guidelines.

A draft follows from the question alone, and nothing is stored until it is run. So drafting twice
gives one pin, and a gate file holds all that its judge needs.
"""

from dataclasses import dataclass
from typing import Any

from evalapp.judging.metrics.g_eval import G_EVAL, without_drafted_wording
from evalapp.judging.metrics.specs import parse_spec, write_spec
from labeling.errors import InputError
from labeling.oracle.catalogue import Catalogue
from labeling.oracle.own_questions import OwnQuestion, Per, QuestionVersion, Scale, YesNo

# The judge reads what the annotators read. GEval's prompt gives those texts these names.
_READS = ("input", "actual_output", "retrieval_context")
_TEXTS = (
    "The Input is what a user asked, the Actual Output is the answer, and the Retrieval Context "
    "lists its sources in order. The Metadata has any earlier turns of the conversation, and the "
    "tools that were called for this answer."
)
_ASKING = {
    Per.ROW: "Decide this question for the answer as a whole:",
    Per.CLAIM: "Split the answer into its claims, and decide this question for each claim:",
    Per.CHUNK: "Decide this question for each source:",
}
_UNITS = {Per.CLAIM: "claims", Per.CHUNK: "sources"}


@dataclass(frozen=True)
class DraftedJudge:
    question: OwnQuestion
    steps: list[str]
    rubric: list[str]  # empty for a yes-no question, which keeps GEval's marks from 0 to 10

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {
            "name": self.question.key,
            "question_version": self.question.version,
            "evaluation_steps": self.steps,
        }
        if self.rubric:
            options["rubric"] = self.rubric
        options["evaluation_params"] = list(_READS)
        options["conversation"] = True
        if self.question.current.per != Per.CHUNK:
            options["allow_no_chunks"] = True
        return options

    @property
    def spec(self) -> str:
        return write_spec(G_EVAL, self.options)

    def as_json(self) -> dict[str, Any]:
        return {
            "key": self.question.key,
            "version": self.question.version,
            "spec": self.spec,
            "evaluation_steps": self.steps,
            "rubric": self.rubric,
            "evaluation_params": list(_READS),
        }


def draft_judge(catalogue: Catalogue, question: OwnQuestion) -> DraftedJudge:
    """Its score runs like the question's oracle: from 0 to 1, and higher is better."""
    asked = question.current
    steps = [_TEXTS, f"{_ASKING[asked.per]} {asked.text}"]
    if asked.guidelines:
        steps.append(f"Follow these guidelines:\n{asked.guidelines}")
    steps.append(_how_to_mark(asked))
    rubric = []
    if asked.scale == Scale.ONE_TO_FIVE:
        marks = catalogue.steps[question.step].verdicts
        rubric = [f"{mark}: {words}" for mark, words in marks.items()]
    return DraftedJudge(question, steps, rubric)


def spec_in_brief(spec: str) -> str:
    """Leaves out the wording of a drafted judge. Any other text stays as it is."""
    try:
        metric, options = parse_spec(spec)
    except InputError:
        return spec
    brief = without_drafted_wording(options)
    return spec if brief == options else write_spec(metric, brief)


def _how_to_mark(asked: QuestionVersion) -> str:
    """Each sentence says in words what the oracle's formula does with the labels."""
    bad = YesNo.NO if asked.good == YesNo.YES else YesNo.YES
    if asked.scale == Scale.ONE_TO_FIVE and asked.per == Per.ROW:
        marking = "Give the mark of the rubric that fits best."
    elif asked.scale == Scale.ONE_TO_FIVE:
        marking = f"Mark each by the rubric, and give the mean over all {_UNITS[asked.per]}."
    elif asked.per == Per.ROW:
        marking = (
            f"Give 10 for a clear {asked.good} to that question, 0 for a clear {bad}, "
            "and a mark in between if you are in doubt."
        )
    else:
        marking = (
            f"Give 10 times the share of the {_UNITS[asked.per]} that get a {asked.good}. "
            f"Give 10 only if none gets a {bad}."
        )
    return f"{marking} Judge nothing else."
