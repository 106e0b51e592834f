"""A dataset's steps and oracles: the built-in ones, and those that its own questions make."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial

from labeling.errors import InputError
from labeling.oracle import formulas
from labeling.oracle.formulas import Oracle
from labeling.oracle.own_questions import (
    OwnQuestion,
    Per,
    QuestionVersion,
    Scale,
    YesNo,
    folded,
    key_and_version,
    step_of_version,
)
from labeling.oracle.specs import ORACLES, OracleSpec
from labeling.oracle.steps import STEPS, Part, Step, StepSpec, Verdict
from labeling.oracle.tally import Tally
from labeling.text.storable import Json

_MARKS = {"1": "Worst", "2": "Poor", "3": "Fair", "4": "Good", "5": "Best"}


class Catalogue:
    """Many datasets and threads may share one, so nothing in it is ever changed."""

    def __init__(
        self, extra_steps: Collection[str] = (), questions: Sequence[OwnQuestion] = ()
    ) -> None:
        self.questions = {question.key: question for question in questions}
        # Every step that a label may name, with all versions of the questions.
        self.steps: dict[str, StepSpec] = {str(step): spec for step, spec in STEPS.items()}
        self.oracles: dict[str, OracleSpec] = dict(ORACLES)
        for question in questions:
            for number in range(1, len(question.versions) + 1):
                self.steps[step_of_version(question.key, number)] = _step_spec(question, number)
            self.oracles[question.key] = _oracle_spec(question)
        # The steps whose labels count, in the order of asking. The reference is shown last.
        present = [*STEPS, *(question.step for question in questions)]
        self.present_steps = sorted(present, key=lambda step: self.steps[step].uses_reference)
        in_use = [question.step for question in questions if not question.retired]
        switched_on = {Step.SUPPORT, *extra_steps, *in_use}
        self.asked_steps = [step for step in self.present_steps if step in switched_on]

    def is_superseded(self, step: str) -> bool:
        """Whether the step is a version of a question other than its present one."""
        question = self.questions.get(key_and_version(step)[0])
        return question is not None and question.step != step

    def question_named(self, name: str) -> OwnQuestion | None:
        """Finds a question by its key, in whatever case that is written."""
        named = (
            question for key, question in self.questions.items() if folded(key) == folded(name)
        )
        return next(named, None)

    def step_named(self, name: str, version: int | None = None) -> str:
        """The step that a person means. A key without a version means the present one."""
        key, _, typed_version = name.partition("@")
        question = self.question_named(key)
        if question is None:
            if name in STEPS:
                return name
            known = ", ".join([*STEPS, *self.questions])
            raise InputError(f"There is no step or own question {name[:60]!r}. There are: {known}.")
        wanted = typed_version or str(question.version if version is None else version)
        if wanted not in map(str, range(1, len(question.versions) + 1)):
            raise InputError(
                f"The question {question.key} has no version {wanted[:20]}. "
                f"Its latest is {len(question.versions)}."
            )
        return step_of_version(question.key, int(wanted))

    def name_to_type(self, step: str) -> str:
        """The reverse of `step_named`. It differs from the step for a replaced first version."""
        key, version = key_and_version(step)
        return f"{key}@{version}" if self.is_superseded(step) else step

    def oracle_values(self, tallies: Mapping[str, Sequence[Tally]]) -> dict[str, float]:
        """The value of every oracle that a row's labels give. One needs all of its steps."""
        values = {}
        for oracle, spec in self.oracles.items():
            if not all(map(tallies.__contains__, spec.steps)):
                continue
            value = spec.value(*[tallies[step] for step in spec.steps])
            if value is not None:
                values[str(oracle)] = value
        return values

    def oracle_of_metric(self, metric_name: str) -> str | None:
        """The oracle that a score of this name is compared with."""
        if question := self.question_named(metric_name):
            return question.key
        named = (name for name, spec in self.oracles.items() if metric_name in spec.metric_names)
        return next(named, None)

    def oracle_of_step(self, step: str) -> str:
        return next(oracle for oracle, spec in self.oracles.items() if step in spec.steps)

    def itemised_steps(self, oracle: str) -> tuple[str, ...]:
        """The oracle's steps that are asked of each claim or chunk. Imported ratings have none."""
        steps = self.oracles[oracle].steps if oracle in self.oracles else ()
        return tuple(step for step in steps if not self.steps[step].is_about_row)


def catalogue_of(extra_steps: Sequence[str], own_questions: Sequence[Json]) -> Catalogue:
    """Takes a dataset's settings as they are stored. Equal settings give the same object."""
    return _cached_catalogue(
        tuple(extra_steps), json.dumps(own_questions) if own_questions else "[]"
    )


@lru_cache(maxsize=64)
def _cached_catalogue(extra_steps: tuple[str, ...], own_questions: str) -> Catalogue:
    questions = [OwnQuestion.model_validate(stored) for stored in json.loads(own_questions)]
    return Catalogue(extra_steps, questions)


def _step_spec(question: OwnQuestion, number: int) -> StepSpec:
    version = question.versions[number - 1]
    title = formulas.oracle_title(question.key)
    return StepSpec(
        title=title if number == question.version else f"{title}, version {number}",
        prompt=version.text,
        guidelines=version.guidelines,
        verdicts=_verdicts(version),
        # Nobody can tell what a team's question rests on. One about citations rests on the order,
        # and one about tools on calls that returned nothing.
        judged_against=("answer", "chunks", "order", "messages"),
        part=Part.ANSWER if version.per == Per.CLAIM else None,
        per_chunk=version.per == Per.CHUNK,
    )


def _verdicts(version: QuestionVersion) -> dict[str, str]:
    if version.scale == Scale.ONE_TO_FIVE:
        return _MARKS
    names = [version.good.value, _bad_verdict(version), Verdict.UNSURE.value]
    if version.per == Per.CLAIM:
        names.insert(2, Verdict.NOT_A_CLAIM.value)
    return {name: name.replace("_", " ").capitalize() for name in names}


def _bad_verdict(version: QuestionVersion) -> str:
    return (YesNo.NO if version.good == YesNo.YES else YesNo.YES).value


def _oracle_spec(question: OwnQuestion) -> OracleSpec:
    version = question.current
    # Saved thresholds store these words. With the version in them, they tell one from the next.
    name = question.key + (f" (version {question.version})" if question.version > 1 else "")
    if version.scale == Scale.ONE_TO_FIVE:
        subject = "that is rated" if version.per == Per.ROW else f"whose {version.per}s average"
        return OracleSpec(
            steps=(question.step,),
            value=formulas.rating,
            metric_names=(question.key,),
            bad_answer=f"one {subject} under 4 of 5 on the question {name}",
            good_from=ORACLES[Oracle.RATING].good_from,
        )
    subject = "that" if version.per == Per.ROW else f"with a {version.per} that"
    return OracleSpec(
        steps=(question.step,),
        value=partial(formulas.good_share, version.good.value),
        metric_names=(question.key,),
        bad_answer=f"one {subject} gets a {_bad_verdict(version)} on the question {name}",
    )


BUILT_IN = Catalogue()  # For a rule that holds in every dataset.
