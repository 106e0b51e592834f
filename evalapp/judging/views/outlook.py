"""What the Score page shows for its form as it stands: the questions, and the cost of the run."""

from dataclasses import dataclass, field

from evalapp.judging.metrics.questions import Question
from evalapp.judging.models import Judge
from evalapp.judging.runs.estimating import SCOPES, Amount, Estimate, estimate
from evalapp.judging.views.question_offers import QuestionOffer, questions_for, with_estimates
from evalapp.judging.views.run_form import RunForm
from labeling.errors import InputError


@dataclass
class Outlook:
    asked: list[str]  # the keys of the ticked questions
    listed: list[Question]
    offers: list[QuestionOffer] = field(default_factory=list)
    judge: Judge | None = None
    estimate: Estimate | None = None
    problem: str = ""  # why the run could not start

    @property
    def questions(self) -> list[tuple[Question, QuestionOffer | None]]:
        """Every question. It has no offer while the rows or the judge are unclear."""
        by_key = {offer.question.key: offer for offer in self.offers}
        return [(question, by_key.get(question.key)) for question in self.listed]

    @property
    def totals(self) -> list[tuple[str, int, Amount]]:
        assert self.estimate
        return [
            (title, self.estimate.rows[scope], self.estimate.total(scope))
            for scope, title in SCOPES.items()
        ]


def outlook_of(form: RunForm) -> Outlook:
    filled = form if form.is_bound else form.as_if_sent()
    outlook = Outlook(form.named_questions, questions_for(form.dataset, filled.lacking))
    if not filled.is_valid():
        errors = (f"{field.label}: {field.errors[0]}" for field in filled if field.errors)
        outlook.problem = " ".join(errors)
        return outlook
    try:
        outlook.offers = with_estimates(
            filled.question_offers, filled.plan_without_metrics, filled.lacking
        )
        outlook.asked = filled.asked_questions
        plan = filled.plan()
    except InputError as error:
        outlook.problem = str(error)
        return outlook
    outlook.judge = plan.judge
    outlook.estimate = estimate(plan, may_guess=True, lacking=filled.lacking)
    return outlook
