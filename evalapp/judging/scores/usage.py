"""What each pin has cost, and how often its judge failed, over every attempt."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome

_AMOUNTS: tuple[str, ...] = (
    "input_tokens",
    "output_tokens",
    "retry_input_tokens",
    "retry_output_tokens",
)
_AMOUNTS += ("helper_input_tokens", "helper_output_tokens", "cost")
_ATTEMPT = Q(gold="", reused=False) & ~Q(outcome=Outcome.MISSING_FIELD)
# A score without tokens has no price either, and that leaves no sum unknown.
_PAID = ~Q(input_tokens=0, output_tokens=0)
_COUNTS = {
    "attempts": _ATTEMPT,
    "failed": _ATTEMPT & ~Q(outcome=Outcome.SCORED),
    "bad_first_replies": _ATTEMPT & Q(bad_replies__gt=0),
    "in_fences": _ATTEMPT & Q(fenced=True),
}


@dataclass
class Usage:
    """Attempts are those of ordinary scores. An amount is None if any part of it is unknown."""

    attempts: int = 0
    failed: int = 0
    bad_first_replies: int = 0  # attempts with a bad reply, whether or not a repair mended it
    in_fences: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    retry_input_tokens: int | None = 0
    retry_output_tokens: int | None = 0
    helper_input_tokens: int | None = 0
    helper_output_tokens: int | None = 0
    cost: float | None = 0
    judge_models: list[str] = field(default_factory=list)  # as the provider named them
    helper_models: list[str] = field(default_factory=list)

    def __add__(self, other: "Usage") -> "Usage":
        pairs = ((getattr(self, one.name), getattr(other, one.name)) for one in fields(self))
        sums: list[Any] = [None if None in pair else pair[0] + pair[1] for pair in pairs]
        return Usage(*sums[:-2], *(sorted(set(names)) for names in sums[-2:]))

    def warnings(self, pin: Pin) -> list[str]:
        found = [
            f"Within pin {pin.short} the provider named more than one model: {', '.join(names)}. "
            "Its scores may not be comparable."
            for names in (self.judge_models, self.helper_models)
            if len(names) > 1
        ]
        if self.in_fences:
            found.append(
                f"Pin {pin.short} failed {self.in_fences:,} of {self.attempts:,} times on good "
                "JSON in a Markdown fence. An admin can set the judge to unwrap fences."
            )
        return found


def usage(scores: QuerySet[Score]) -> dict[int, Usage]:
    """By pin."""
    groups = (
        scores.order_by()
        .values("pin", "judge_model", "helper_model")
        .annotate(
            **{name: Count("pk", filter=which) for name, which in _COUNTS.items()},
            **{f"sum_{name}": Sum(name) for name in _AMOUNTS},
            **{f"no_{name}": Count("pk", filter=Q(**{name: None}) & _PAID) for name in _AMOUNTS},
        )
    )
    found: dict[int, Usage] = defaultdict(Usage)
    for group in groups:
        counts = {name: group[name] for name in _COUNTS}
        for name in _AMOUNTS:
            counts[name] = None if group[f"no_{name}"] else group[f"sum_{name}"] or 0
        found[group["pin"]] += Usage(
            **counts,
            judge_models=group["judge_model"].splitlines(),
            helper_models=group["helper_model"].splitlines(),
        )
    return found


def by_framework(pins: Iterable[tuple[Pin, Usage]]) -> dict[str, Usage]:
    totals: dict[str, Usage] = defaultdict(Usage)
    for pin, used in pins:
        if not pin.is_external:
            totals[pin.framework] += used
    return dict(totals)
