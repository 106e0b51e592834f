"""What counts as a bad answer: the dataset's rule, applied to the labels of each oracle."""

from evalapp.comparison.loading.directions import oracle_direction
from evalapp.comparison.loading.oracles import is_unpaired
from evalapp.comparison.models import BadAnswer
from evalapp.stats.direction import Direction
from evalapp.stats.tolerance import DECIMALS
from labeling.audit import log
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import Oracle, Settled, is_rated, rated, supported_share
from labeling.oracle.specs import ORACLES
from labeling.oracle.steps import Verdict
from labeling.oracle.tally import NOT_SUPPORTED

Kind = BadAnswer.Kind


def rule_of(dataset: Dataset) -> BadAnswer:
    rule = BadAnswer.objects.filter(dataset=dataset).first() or BadAnswer()
    rule.dataset = dataset  # The caller's dataset has the questions that its other figures use.
    return rule


def define_bad(dataset: Dataset, kind: str, bar: float | None = None) -> None:
    if kind not in Kind.values:
        raise InputError(f"A bad answer is one of: {', '.join(Kind.values)}.")
    if kind == Kind.UNDER and not (bar and 0 < bar <= 1):
        raise InputError("The bar is a number above 0 and at most 1.")
    defaults = {"kind": kind, "bar": bar if kind == Kind.UNDER else None}
    dataset.require_open()
    rule, _ = BadAnswer.objects.update_or_create(dataset=dataset, defaults=defaults)
    meaning = describe(rule, Oracle.FAITHFULNESS)
    log.record(log.Kind.DECISION, f"A bad answer is now {meaning}.", dataset)


def is_bad(rule: BadAnswer, oracle: str, value: float | None, verdicts: Settled) -> bool | None:
    """Whether this oracle's labels make the answer a bad one, and None where they do not say.

    `value` is the row's value of that oracle, and `verdicts` are those on its answer's claims.
    """
    if _counts_only_contradictions(rule, oracle):
        return None if is_rated(oracle) else has_contradiction(verdicts)
    if value is None:
        return None
    if oracle_direction(oracle) == Direction.LOWER:
        value = 1 - value
    return round(value, DECIMALS) < _bar(rule, oracle)


def has_contradiction(verdicts: Settled) -> bool | None:
    if supported_share(verdicts) is None:
        return None
    if Verdict.CONTRADICTED in verdicts:
        return True
    # NOT_SUPPORTED means that people are split between unsupported and contradicted.
    return None if NOT_SUPPORTED in verdicts else False


def describe(rule: BadAnswer, oracle: str) -> str:
    """The words that complete "A bad answer is"."""
    if is_unpaired(oracle):
        return "not defined until the pin is paired with labels"
    if _counts_only_contradictions(rule, oracle):
        words = Kind.CONTRADICTED.label.lower()
        return f"{words}, which ratings do not tell" if is_rated(oracle) else words
    bar = _bar(rule, oracle)
    if oracle_direction(oracle) == Direction.LOWER:
        return f"one that is rated above {1 - bar:g}"
    if is_rated(oracle):
        return f"one that is rated under {bar:g}"
    if rule.kind == Kind.UNDER:
        return f"one whose oracle is under {bar:g}{_on_question(rule, oracle)}"
    return rule.catalogue.oracles[oracle].bad_answer


def _on_question(rule: BadAnswer, oracle: str) -> str:
    """With the version in them, the words that a threshold stores tell one from the next."""
    question = rule.catalogue.questions.get(oracle)
    return f" on the question {question.key} (version {question.version})" if question else ""


def _counts_only_contradictions(rule: BadAnswer, oracle: str) -> bool:
    """The rule about contradictions concerns the answer's claims, and so only faithfulness."""
    is_faithfulness = oracle in (Oracle.FAITHFULNESS, rated(Oracle.FAITHFULNESS))
    return rule.kind == Kind.CONTRADICTED and is_faithfulness


def _bar(rule: BadAnswer, oracle: str) -> float:
    if rule.bar is not None:
        return rule.bar
    spec = rule.catalogue.oracles.get(oracle) or ORACLES.get(oracle.removeprefix(rated("")))
    return spec.good_from if spec else 1
