"""Parses and prints a rule: `SPEC>=0.8`, `SPEC<=calibrated on 90%`, `answered>=95%`."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from evalapp.judging.pins.drafted_judge import spec_in_brief
from evalapp.stats.direction import Direction
from labeling.errors import InputError

ANSWERED = "answered"
CALIBRATED = "calibrated"
BASELINE = "baseline"
_NUMBER = r"\d{0,3}[.,]?\d{1,9} ?%?"
_BAR = re.compile(
    rf"\s*(?:(?P<number>{_NUMBER})|(?P<word>{CALIBRATED}|{BASELINE})"
    rf"(?:\s*(?P<sign>[-+])\s*(?P<slack>{_NUMBER}))?)"
    r"(?:\s+on\s+(?P<on>.*\S))?\s*",
    re.IGNORECASE,
)
_FORMS = (
    "A requirement is SPEC>=0.8 or SPEC>=calibrated, with `on 90%`, `on mean`, `on each slice` or "
    "`on each TAG` if it is not for every row; SPEC>=baseline; or answered>=95%. "
    "Where a lower score is better, write <= in place of >=. Put it in quotes."
)
_OPERATORS = {"≥": ">=", "≤": "<="}
_LAST_SIGN = re.compile(r"[≥≤](?!.*(?:[≥≤]|[<>]=))", re.DOTALL)
_SLACK_SIGN = {Direction.HIGHER: "-", Direction.LOWER: "+"}


class On(StrEnum):
    """What a rule holds against its bar."""

    ROWS = "rows"
    MEAN = "mean"
    SLICES = "slices"
    BASELINE = "baseline"
    ANSWERED = "answered"


@dataclass(frozen=True)
class Rule:
    spec: str  # empty for the share answered
    on: On
    bar: float | None  # the threshold (None until calibrated), or the drop that a baseline allows
    share: float = 1  # of the rows, which must reach the bar
    tag: str = ""  # the tag whose slices are checked, or empty for every tag
    direction: Direction = Direction.HIGHER

    @property
    def in_brief(self) -> str:
        """For a result, in which the steps of a drafted judge would bury the finding."""
        return str(replace(self, spec=spec_in_brief(self.spec)))

    def __str__(self) -> str:
        if self.on == On.ANSWERED:
            return f"{ANSWERED}>={_percent(self.bar or 0)}"
        if self.on == On.BASELINE:
            slack = f"{_SLACK_SIGN[self.direction]}{_decimal(self.bar)}" if self.bar else ""
            return f"{self.spec}{self.direction.operator}{BASELINE}{slack}"
        bar = CALIBRATED if self.bar is None else _decimal(self.bar)
        requirement = f"{self.spec}{self.direction.operator}{bar}"
        if self.on == On.MEAN:
            return f"{requirement} on mean"
        if self.on == On.SLICES:
            return f"{requirement} on each {self.tag or 'slice'}"
        return f"{requirement} on {_percent(self.share)}" if self.share < 1 else requirement


def parse_rule(text: str) -> Rule:
    refusal = InputError(f"Cannot read the requirement {text[:200]!r}. {_FORMS}")
    # The last operator counts, since the criteria of a GEval may hold others, which stay as typed.
    plain = _LAST_SIGN.sub(lambda sign: _OPERATORS[sign[0]], text)
    direction = max(Direction, key=lambda way: plain.rfind(way.operator))
    spec, operator, rest = plain.rpartition(direction.operator)
    spec = spec.strip()
    parsed = _BAR.fullmatch(rest)
    if not (operator and spec and parsed):
        raise refusal
    word = (parsed["word"] or "").lower()
    on = parsed["on"] or ""
    bar = share_in(parsed["number"]) if parsed["number"] else None
    if spec.lower() == ANSWERED and direction == Direction.HIGHER and bar is not None and not on:
        return Rule("", On.ANSWERED, bar)
    if word == BASELINE and not on and parsed["sign"] in (None, _SLACK_SIGN[direction]):
        return Rule(spec, On.BASELINE, share_in(parsed["slack"] or "0"), direction=direction)
    if spec.lower() == ANSWERED or word == BASELINE or parsed["slack"]:
        raise refusal
    return _with_on_clause(Rule(spec, On.ROWS, bar, direction=direction), on)


def _with_on_clause(rule: Rule, on: str) -> Rule:
    if parsed := re.fullmatch(rf"({_NUMBER})(?: of (?:the )?rows)?", on, re.IGNORECASE):
        return replace(rule, share=share_in(parsed[1]))
    if on.lower() in ("", "each row", "every row"):
        return rule
    if on.lower() in ("mean", "the mean"):
        return replace(rule, on=On.MEAN)
    if parsed := re.fullmatch(r"(?:each|every)\s+(.+)", on, re.IGNORECASE):
        return replace(rule, on=On.SLICES, tag="" if parsed[1].lower() == "slice" else parsed[1])
    raise InputError(f"Cannot read `on {on[:100]}`. {_FORMS}")


def share_in(text: str) -> float:
    """Reads a share that is written as 0.9, 0,9 or 90%."""
    number = text.strip().removesuffix("%").replace(",", ".")
    if re.fullmatch(_NUMBER, text.strip()):
        value = round(float(number) / (100 if "%" in text else 1), 9)
        if value <= 1:
            return value
    raise InputError(f"{text.strip()[:40]!r} is not from 0 to 1. A percentage takes its %.")


def _decimal(value: float) -> str:
    return f"{value:.9f}".rstrip("0").rstrip(".")


def _percent(share: float) -> str:
    return f"{_decimal(share * 100)}%"
