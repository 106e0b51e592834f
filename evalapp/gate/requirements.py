"""Turns a rule into a requirement, by finding the pin and the threshold that it means."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from evalapp.comparison.analysis.staleness import why_stale
from evalapp.comparison.loading.directions import known_direction
from evalapp.comparison.loading.oracles import Reader, why_outdated
from evalapp.comparison.models import Calibration, PinSetting
from evalapp.comparison.report.cautions import LOCAL_JUDGE, about_direction
from evalapp.gate.rules import On, Rule
from evalapp.judging.metrics.specs import parse_spec
from evalapp.judging.metrics.tool_results import TOOL_RESULTS, can_read_tool_results
from evalapp.judging.models import EXTERNAL, Judge, Pin
from evalapp.judging.pins.defining import Choice, choose, define, judge_when_none_is_named
from evalapp.judging.pins.pin_diff import diff
from evalapp.stats.direction import Direction
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import digest


class BaselineRow(NamedTuple):
    id: str
    question_digest: str
    value: float | None  # the worst score if the answer declined, and None if the judge failed


@dataclass
class Requirement:
    rule: Rule  # with its threshold
    choice: Choice | None = None  # None for the share answered, and for imported scores
    made_for: Pin | None = None  # the pin of its threshold or baseline, which no other may use
    baseline: list[BaselineRow] | None = None
    baseline_phrases: list[str] = field(default_factory=list)  # by which its answers declined
    warnings: list[str] = field(default_factory=list)
    source: Dataset | None = None  # the dataset with its saved threshold and its pin's setting
    is_direction_set: bool = False  # a lead has said that the rule's direction is the pin's
    is_threshold_typed: bool = False  # as a number, so that no calibration stands behind it
    is_reading_fixed: bool = False  # by its spec, a saved threshold or a gate file

    @property
    def pin(self) -> Pin | None:
        """The pin as it would run now, unsaved."""
        if self.choice is None:
            return None
        definition = define(self.choice)
        spec, judge = self.choice.spec, self.choice.judge.name
        return Pin(digest=digest(definition), definition=definition, spec=spec, judge=judge)

    @property
    def ignores_tool_results(self) -> bool:
        choice = self.choice
        if choice is None or choice.tool_results:
            return False
        return can_read_tool_results(choice.metric, choice.options)

    def fix_reading(self, *, tool_results: bool) -> None:
        """Settles whether its judge reads tools' results, whatever rows it is given."""
        if self.choice:
            self.choice = replace(self.choice, tool_results=tool_results)
        self.is_reading_fixed = True

    def fit_to_rows(self, gated: Dataset) -> None:
        """A file of answers may have tools' results, which is known only once it is imported."""
        if self.ignores_tool_results and not self.is_reading_fixed and gated.has_tool_results():
            self.fix_reading(tool_results=True)

    def is_about(self, pin: Pin) -> bool:
        to_run = self.pin
        return to_run.digest == pin.digest if to_run else pin.is_imported_as(self.rule.spec)

    def check_pin(self) -> None:
        if (pin := self.pin) and self.made_for and pin.definition != self.made_for.definition:
            raise InputError(_made_for_another_pin(self.rule, self.made_for, pin))

    def check_direction(self, pin: Pin, gated: Dataset | None = None) -> None:
        """A rule the wrong way round would pass just the bad releases."""
        datasets = [dataset for dataset in (self.source, gated) if dataset]
        settings = PinSetting.objects.filter(dataset__in=datasets, pin__digest=pin.digest)
        stated = set(settings.exclude(direction="").values_list("direction", flat=True))
        if (stated or self.is_direction_set) and stated <= {self.rule.direction}:
            self.is_direction_set = True
        elif stated or known_direction(pin) not in (None, self.rule.direction):
            raise InputError(_wrong_way_round(self.rule, pin))
        if doubt := about_direction(pin, self.is_direction_set):
            self.warnings.append(doubt)

    def warn_if_outdated(self, pin: Pin, gated: Dataset) -> None:
        """A typed threshold holds whatever the labels say, but not without a word."""
        for dataset in filter(None, (self.source, gated)):
            oracle = Reader(dataset).read(pin).oracle
            if outdated := why_outdated(dataset.catalogue, oracle):
                self.warnings.append(f"{pin.name} {outdated}.")

    def warn_if_local(self) -> None:
        if (pin := self.pin) and pin.is_local:
            self.warnings.append(LOCAL_JUDGE)

    def refuse_several(self, pins: Collection[Pin]) -> None:
        """Imported scores of different metrics may share a name."""
        if len(pins) > 1:
            listed = ", ".join(sorted(pin.spec_with_metric for pin in pins))
            raise InputError(f"{self.rule.spec} is more than one score. Write one of: {listed}.")

    def saved_thresholds(self) -> list[Calibration]:
        """The newest is first, and is the one that counts."""
        calibrations = Calibration.objects.filter(dataset=self.source).select_related("pin")
        newest_first = calibrations.order_by("-created", "-pk")
        fitting = [saved for saved in newest_first if self.is_about(saved.pin)]
        self.refuse_several({saved.pin for saved in fitting})
        return fitting


def resolve(rule: Rule, judge: Judge | None, source: Dataset | None) -> Requirement:
    """`source` is the dataset that holds the saved thresholds and prompts."""
    is_typed = rule.bar is not None and rule.on not in (On.ANSWERED, On.BASELINE)
    requirement = Requirement(rule, source=source, is_threshold_typed=is_typed)
    if rule.on != On.ANSWERED and not rule.spec.startswith(f"{EXTERNAL}."):
        judge = judge or judge_when_none_is_named([rule.spec])
        if source is None and "prompts" in parse_spec(rule.spec)[1]:
            raise InputError("Your own prompts belong to a dataset. Name it with --against.")
        requirement.choice = choose(rule.spec, judge, source or Dataset())
        requirement.is_reading_fixed = TOOL_RESULTS in parse_spec(rule.spec)[1]
        if source and not requirement.is_reading_fixed:
            _read_as_calibrated(requirement)
    if rule.bar is None:
        saved = _find_calibration(requirement)
        if why := why_stale(saved):
            raise InputError(why)
        if saved.direction != rule.direction:
            raise InputError(_wrong_way_round(rule, saved.pin))
        requirement.rule = replace(rule, bar=max(0, saved.threshold))
        requirement.made_for = saved.pin
        if words := saved.scope.words:
            requirement.warnings.append(f"The threshold of {rule.spec} was chosen on {words}.")
    requirement.warn_if_local()
    return requirement


def _read_as_calibrated(requirement: Requirement) -> None:
    """A command that was written for a saved threshold goes on with that threshold's pin."""
    choice = requirement.choice
    if not (choice and can_read_tool_results(choice.metric, choice.options)):
        return
    calibrations = Calibration.objects.filter(dataset=requirement.source)
    for tool_results in (choice.tool_results, not choice.tool_results):
        pin_digest = digest(define(replace(choice, tool_results=tool_results)))
        if calibrations.filter(pin__digest=pin_digest).exists():
            requirement.fix_reading(tool_results=tool_results)
            return


def _wrong_way_round(rule: Rule, pin: Pin) -> str:
    other = next(direction for direction in Direction if direction != rule.direction)
    return (
        f"`{rule}` is the wrong way round: a {other} score of {pin.name} is better. Write "
        f"`{replace(rule, direction=other)}`. If a {rule.direction} one is better, say so with "
        f"`evalapp pin DATASET {pin.short} --better {rule.direction}`, and for a file of answers "
        "name that dataset with --against."
    )


def _find_calibration(requirement: Requirement) -> Calibration:
    source = requirement.source
    if source is None:
        raise InputError("A calibrated threshold belongs to a dataset. Name it with --against.")
    if thresholds := requirement.saved_thresholds():
        return thresholds[0]
    saved = list(Calibration.objects.filter(dataset=source).select_related("pin"))[::-1]
    if pin := requirement.pin:
        # The error names the nearest pin with a threshold: one of the same framework, if possible.
        for keys in (("family", "metric"), ("metric",)):
            for other in (threshold.pin for threshold in saved if not threshold.pin.is_external):
                if all(other.definition[key] == pin.definition[key] for key in keys):
                    raise InputError(_made_for_another_pin(requirement.rule, other, pin))
    raise InputError(
        f"{source} has no threshold for {requirement.rule.spec}. Save one with `evalapp calibrate`."
    )


def _made_for_another_pin(rule: Rule, old: Pin, new: Pin) -> str:
    changes = (change for aspect in diff(old, new) for change in aspect.differences)
    listed = "".join(f"\n  {key}: {first[:80]} → {second[:80]}" for key, first, second in changes)
    return (
        f"`{rule}` was set for the pin {old.short}, and would run under {new.short}:{listed}\n"
        "Scores of two pins are not comparable. Use the old one, or run `evalapp recalibrate`."
    )
