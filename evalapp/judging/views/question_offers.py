"""What the Score page says beside each question: its metrics, rows, labels and cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.utils.text import get_text_list

from evalapp.judging.metrics.questions import QUESTIONS, Question
from evalapp.judging.metrics.specs import parse_spec
from evalapp.judging.models import Judge
from evalapp.judging.pins.defining import Choice, choose
from evalapp.judging.pins.drafted_judge import draft_judge
from evalapp.judging.pins.titles import metric_title, options_in_words
from evalapp.judging.runs.estimating import Estimate, estimate
from evalapp.judging.runs.selecting import RowsLacking, rows_without_a_field
from evalapp.judging.runs.starting import Plan
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError
from labeling.oracle.formulas import rated
from labeling.text.plurals import counted

_NEEDS_IN_WORDS = {
    "answer": "an answer",
    "contexts": "sources (chunks)",
    "reference": "a correct answer (a reference)",
    "tool_calls": "a tool call",
    "expected_calls": "the expected tool calls",
}


@dataclass(frozen=True)
class QuestionOffer:
    """A question, as it could be asked of some rows with one judge."""

    question: Question
    choices: list[Choice]  # of its metrics, those that the judge can answer
    rows: int
    ready_rows: int  # those that have all that its metrics read
    missing_fields: list[str]
    labelled_rows: int  # of the ready rows
    estimate: Estimate | None = None

    @property
    def specs(self) -> list[str]:
        return [choice.spec for choice in self.choices]

    @property
    def metrics_in_words(self) -> str:
        names = [spec_in_words(spec) for spec in self.specs or self.question.specs]
        return str(get_text_list(list(names), "and"))

    @property
    def obstacle(self) -> str:
        """Why it cannot be asked, or nothing."""
        if not self.choices:
            return "This judge cannot answer it, since it takes a language model."
        if not self.ready_rows:
            return f"It needs {self._needs}, which these rows lack."
        return ""

    @property
    def readiness(self) -> str:
        if self.ready_rows == self.rows:
            return "The rows have what it needs."
        left_out = counted(self.rows - self.ready_rows, "row")
        return f"It needs {self._needs}, so {left_out} will get no score."

    @property
    def _needs(self) -> str:
        return " and ".join(_NEEDS_IN_WORDS[name] for name in self.missing_fields)


def spec_in_words(spec: str) -> str:
    """A spec that cannot be read stays as it is, and starting the run says what is wrong."""
    try:
        metric, options = parse_spec(spec)
    except InputError:
        return spec
    details = options_in_words(options)
    return f"{metric_title(metric)} ({details})" if details else metric_title(metric)


def questions_for(dataset: Dataset, lacking: RowsLacking) -> list[Question]:
    """The team's own questions, each with its drafted judge, and then the built-in ones.

    It leaves out those about conversations or tools, if no row of the dataset has any.
    """
    catalogue = dataset.catalogue
    own = [
        Question(question.key, question.current.text, (draft_judge(catalogue, question).spec,))
        for question in catalogue.questions.values()
        if not question.retired
    ]
    row_count = Row.objects.of(dataset).count()
    built_in = [
        question
        for question in QUESTIONS.values()
        if not question.offered_with
        or any(len(lacking[name]) < row_count for name in question.offered_with)
    ]
    return [*own, *built_in]


def offer_questions(plan: Plan, lacking: RowsLacking) -> list[QuestionOffer]:
    """For the plan's rows and judge, whatever metrics it has."""
    dataset = plan.dataset
    rows = set(plan.row_ids)
    states = RowState.objects.of(dataset).exclude(oracles={})
    oracles = dict(states.values_list("pk", "oracles"))
    offers = []
    for question in questions_for(dataset, lacking):
        choices = _choices(question, plan.judge, dataset)
        needs = {name: lacking[name] for metric in question.metrics for name in metric.needs}
        for choice in choices:
            needs |= rows_without_a_field(lacking, choice)
        ready = rows.difference(*needs.values())
        wanted = _oracles_of(question)
        offers.append(
            QuestionOffer(
                question,
                choices=choices,
                rows=len(rows),
                ready_rows=len(ready),
                missing_fields=[name for name in needs if rows & needs[name]],
                labelled_rows=sum(not wanted.isdisjoint(oracles.get(pk, ())) for pk in ready),
            )
        )
    return offers


def with_estimates(
    offers: Sequence[QuestionOffer], plan: Plan, lacking: RowsLacking
) -> list[QuestionOffer]:
    """Each offer with what it would cost on the plan's rows, whatever metrics the plan has."""
    choices = [choice for offer in offers if not offer.obstacle for choice in offer.choices]
    of_all = estimate(replace(plan, choices=choices), may_guess=True, lacking=lacking)
    return [
        offer if offer.obstacle else replace(offer, estimate=of_all.of_specs(offer.specs))
        for offer in offers
    ]


def first_to_ask(offers: Sequence[QuestionOffer]) -> list[str]:
    """The key of the first question that has labels, or else of the first that can be asked."""
    possible = [offer for offer in offers if not offer.obstacle]
    labelled = [offer for offer in possible if offer.labelled_rows]
    return [offer.question.key for offer in (labelled or possible)[:1]]


def _choices(question: Question, judge: Judge, dataset: Dataset) -> list[Choice]:
    choices = []
    for spec in question.specs:
        try:
            choices.append(choose(spec, judge, dataset))
        except InputError:  # The local judge cannot answer a metric that needs text written.
            continue
    return choices


def _oracles_of(question: Question) -> set[str]:
    """The keys of the labels and imported ratings with which its scores would be compared."""
    if question.key not in QUESTIONS:
        return {question.key}
    names = {question.key, *(metric.name for metric in question.metrics)}
    return {question.key, *map(rated, names)}
