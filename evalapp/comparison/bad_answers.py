"""What counts as a bad answer. That is the dataset's to say, and no pin's."""

from evalapp.comparison.models import BadAnswer
from evalapp.comparison.statistics import DECIMALS
from labeling.audit import log
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import Settled, is_rated, supported_share
from labeling.oracle.steps import Verdict
from labeling.oracle.tally import NOT_SUPPORTED

Kind = BadAnswer.Kind


def rule_of(dataset: Dataset) -> BadAnswer:
    return BadAnswer.objects.filter(dataset=dataset).first() or BadAnswer(dataset=dataset)


def define_bad(dataset: Dataset, kind: str, bar: float | None = None) -> None:
    if kind not in Kind.values:
        raise InputError(f"A bad answer is one of: {', '.join(Kind.values)}.")
    if kind == Kind.UNDER and not (bar and 0 < bar <= 1):
        raise InputError("The bar is a number above 0 and at most 1.")
    defaults = {"kind": kind, "bar": bar if kind == Kind.UNDER else None}
    dataset.require_open()
    rule, _ = BadAnswer.objects.update_or_create(dataset=dataset, defaults=defaults)
    log.record(log.Kind.DECISION, f"A bad answer is now {describe(rule, '')}.", dataset)


def is_bad(rule: BadAnswer, oracle: str, value: float | None, verdicts: Settled) -> bool | None:
    """None where the row's labels do not say."""
    if bar := _bar(rule, oracle):
        return None if value is None else round(value, DECIMALS) < bar
    if rule.kind == Kind.CONTRADICTED:
        return None if is_rated(oracle) else has_contradiction(verdicts)
    share = supported_share(verdicts)
    return None if share is None else share < 1


def has_contradiction(verdicts: Settled) -> bool | None:
    if supported_share(verdicts) is None:
        return None
    return Verdict.CONTRADICTED in verdicts or (None if NOT_SUPPORTED in verdicts else False)


def describe(rule: BadAnswer, oracle: str) -> str:
    """To follow "A bad answer is"."""
    if bar := _bar(rule, oracle):
        return f"one {'that is rated' if is_rated(oracle) else 'whose oracle is'} under {bar:g}"
    words = Kind(rule.kind).label.lower()
    return f"{words}, which ratings do not tell" if is_rated(oracle) else words


def _bar(rule: BadAnswer, oracle: str) -> float | None:
    # Ratings have no claims. A perfect one is the nearest thing to all of them being supported.
    return 1 if rule.kind == Kind.UNSUPPORTED and is_rated(oracle) else rule.bar
