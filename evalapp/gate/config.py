"""Writes and reads a gate as a JSON file for the user's repository, with no key or row text."""

import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from evalapp.comparison.analysis.staleness import why_stale
from evalapp.comparison.declines.phrases import checked_phrase
from evalapp.files.formats.records import DefinitionRecord
from evalapp.gate.checks import Allowance
from evalapp.gate.gating import Gate
from evalapp.gate.requirements import BaselineRow, Requirement, resolve
from evalapp.gate.rules import On, parse_rule
from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.judging.models import Judge, Pin
from evalapp.judging.pins.judge_form import JudgeForm, add_judge
from evalapp.judging.pins.judges import judge_named
from evalapp.portable.connections import KEY_VARIABLE
from labeling.datasets.models import Dataset
from labeling.errors import InputError, explain
from labeling.text.storable import FilledName, Name, Record, Text, digest

MAX_BYTES = 64 * 2**20
_JUDGE_SETTINGS = [name for name in JudgeForm.Meta.fields if name != "api_key"]


class RequirementRecord(Record):
    rule: Text
    pin: dict[str, Any] | None = None
    baseline: list[tuple[Name, Name, float | None]] | None = None
    direction_set: bool = False  # by a lead, so it holds whatever the metric's name suggests
    threshold_typed: bool = False  # as a number, so it never goes out of date


class ConfigRecord(Record, allow_inf_nan=False):
    evalapp_gate: Literal[1]
    judge: FilledName | None = None
    judges: list[dict[str, str | float | bool | list[str] | None]] = []
    allow_unscored_rows: int = Field(default=0, ge=0)
    allow_unscored_share: float = Field(default=0, ge=0, le=1)
    decline_phrases: list[Text] = []
    requirements: list[RequirementRecord]


def as_text(gate: Gate) -> str:
    choices = [requirement.choice for requirement in gate.requirements if requirement.choice]
    judges = dict.fromkeys(judge for choice in choices for judge in (choice.judge, choice.helper))
    document: dict[str, Any] = {
        "evalapp_gate": 1,
        "judge": choices[0].judge.name if choices else None,
        "judges": [
            _judge_settings(judge) for judge in judges if judge and judge.kind != Judge.Kind.LOCAL
        ],
        "allow_unscored_rows": gate.allowance.rows,
        "allow_unscored_share": gate.allowance.share,
        "requirements": [_as_record(requirement) for requirement in gate.requirements],
    }
    if gate.decline_phrases:
        document["decline_phrases"] = gate.decline_phrases
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _judge_settings(judge: Judge) -> dict[str, Any]:
    if judge.kind == Judge.Kind.RECORDING:
        raise InputError(f"{judge} is a recording, which cannot judge new answers.")
    settings = {name: getattr(judge, name) for name in _JUDGE_SETTINGS}
    settings["api_key_env"] = KEY_VARIABLE if judge.encrypted_key else judge.api_key_env
    # This tests for False by identity, since a temperature of 0 equals False and must be kept.
    return {
        name: value
        for name, value in settings.items()
        if value not in (None, "", []) and value is not False
    }


def _as_record(requirement: Requirement) -> dict[str, Any]:
    record: dict[str, Any] = {"rule": str(requirement.rule)}
    if pin := requirement.pin:
        record["pin"] = pin.definition
    if requirement.baseline is not None:
        record["baseline"] = requirement.baseline
    if requirement.is_direction_set:
        record["direction_set"] = True
    if requirement.is_threshold_typed:
        record["threshold_typed"] = True
    return record


def load(path: Path, judge_name: str | None, source: Dataset | None) -> Gate:
    """Adds the file's judges that this installation lacks. Those that it has stay as they are."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is no gate file: it has over {MAX_BYTES >> 20} MB.")
        record = ConfigRecord.model_validate_json(path.read_text("utf-8-sig"))
        for written in record.requirements:
            if written.pin:
                DefinitionRecord.model_validate(written.pin)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is no gate file: it is not UTF-8.") from error
    except ValidationError as error:
        raise InputError(f"{path} is no gate file: {explain(error)}.") from error
    phrases = [checked_phrase(phrase) for phrase in record.decline_phrases]
    for settings in record.judges:
        if not Judge.objects.filter(name=str(settings.get("name"))).exists():
            form = {name: _as_typed(settings[name]) for name in _JUDGE_SETTINGS if name in settings}
            add_judge(**form)
    name = judge_name or record.judge
    judge = judge_named(name) if name else None
    allowance = Allowance(record.allow_unscored_rows, record.allow_unscored_share)
    requirements = [_from_record(written, judge, source) for written in record.requirements]
    for requirement in requirements:
        requirement.baseline_phrases = phrases
    return Gate(requirements, allowance, decline_phrases=phrases)


def _as_typed(value: Any) -> Any:
    """As the form would get it from a browser."""
    return value if value is None or isinstance(value, list) else str(value)


def _from_record(
    record: RequirementRecord, judge: Judge | None, source: Dataset | None
) -> Requirement:
    rule = parse_rule(record.rule)
    if record.pin and record.pin.get("prompts"):
        # The spec names the prompts by a number in a dataset that is not here. The pin has them.
        metric, options = parse_spec(rule.spec)
        options.pop("prompts", None)
        plain = resolve(replace(rule, spec=write_spec(metric, options)), judge, None).choice
        choice = plain and replace(plain, spec=rule.spec, prompts=record.pin["prompts"])
        requirement = Requirement(rule, choice)
        requirement.warn_if_local()
    else:
        requirement = resolve(rule, judge, None)
    requirement.made_for = (
        Pin(digest=digest(record.pin), definition=record.pin) if record.pin else None
    )
    if requirement.made_for:
        requirement.fix_reading(tool_results=requirement.made_for.reads_tool_results)
    if record.baseline is not None:
        requirement.baseline = [BaselineRow(*row) for row in record.baseline]
    requirement.source = source
    requirement.is_direction_set = record.direction_set
    requirement.is_threshold_typed = record.threshold_typed
    if rule.on not in (On.ANSWERED, On.BASELINE) and not record.threshold_typed:
        _refuse_stale(requirement)
    return requirement


def _refuse_stale(requirement: Requirement) -> None:
    """Refuses the file's threshold if it was copied from a calibration that is out of date."""
    rule = requirement.rule
    thresholds = requirement.saved_thresholds()
    copied = next((saved for saved in thresholds if saved.threshold == rule.bar), None)
    if copied is None or not (why := why_stale(copied)):
        return
    if copied == thresholds[0]:
        raise InputError(why)
    calibrated = shlex.quote(str(replace(rule, bar=None)))
    raise InputError(
        f"The gate file holds the threshold {copied.threshold:g} of {copied.pin.name}, which is "
        f"out of date and has been renewed as {thresholds[0].threshold:g}. "
        f"Write the file again, with --require {calibrated} and --save in place of --config."
    )
