"""A gate as a small JSON file for the user's repository. It holds no key and no row text."""

import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from evalapp.comparison.analysis.staleness import why_stale
from evalapp.files.formats.records import DefinitionRecord
from evalapp.gate.checks import Allowance
from evalapp.gate.gating import Gate
from evalapp.gate.requirements import Earlier, Requirement, resolve, with_warnings
from evalapp.gate.rules import On, parse_rule
from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.judging.models import Judge, Pin
from evalapp.judging.pins.judge_form import JudgeForm, add_judge
from evalapp.judging.pins.judges import judge_named
from labeling.datasets.models import Dataset
from labeling.errors import InputError, explain
from labeling.text.storable import FilledName, Name, Record, Text, digest

MAX_BYTES = 64 * 2**20
KEY_VARIABLE = "EVALAPP_JUDGE_KEY"  # for a judge whose key is stored, and so stays behind
_SETTINGS = [name for name in JudgeForm.Meta.fields if name != "api_key"]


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
    requirements: list[RequirementRecord]


def as_text(gate: Gate) -> str:
    choices = [one.choice for one in gate.requirements if one.choice]
    judges = {judge: None for one in choices for judge in (one.judge, one.helper) if judge}
    document = {
        "evalapp_gate": 1,
        "judge": choices[0].judge.name if choices else None,
        "judges": [_judge(one) for one in judges if one.kind != Judge.Kind.LOCAL],
        "allow_unscored_rows": gate.allowance.rows,
        "allow_unscored_share": gate.allowance.share,
        "requirements": [_requirement(one) for one in gate.requirements],
    }
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _judge(judge: Judge) -> dict[str, Any]:
    if judge.kind == Judge.Kind.RECORDING:
        raise InputError(f"{judge} is a recording, which cannot judge new answers.")
    settings = {name: getattr(judge, name) for name in _SETTINGS}
    settings["api_key_env"] = KEY_VARIABLE if judge.encrypted_key else judge.api_key_env
    return {
        name: one
        for name, one in settings.items()
        if one not in (None, "", []) and one is not False
    }


def _requirement(one: Requirement) -> dict[str, Any]:
    found: dict[str, Any] = {
        "rule": str(one.rule),
        "pin": one.pin and one.pin.definition,
        "baseline": one.baseline,
    }
    if one.is_direction_set:
        found["direction_set"] = True
    if one.is_threshold_typed:
        found["threshold_typed"] = True
    return {name: value for name, value in found.items() if value is not None}


def load(path: Path, judge_name: str | None, source: Dataset | None) -> Gate:
    """Adds the file's judges that this installation lacks. Those that it has stay as they are."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is no gate file: it has over {MAX_BYTES >> 20} MB.")
        record = ConfigRecord.model_validate_json(path.read_text("utf-8-sig"))
        for one in filter(None, (one.pin for one in record.requirements)):
            DefinitionRecord.model_validate(one)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is no gate file: it is not UTF-8.") from error
    except ValidationError as error:
        raise InputError(f"{path} is no gate file: {explain(error)}.") from error
    for settings in record.judges:
        if not Judge.objects.filter(name=str(settings.get("name"))).exists():
            add_judge(**{name: _typed(settings[name]) for name in _SETTINGS if name in settings})
    name = judge_name or record.judge
    judge = judge_named(name) if name else None
    allowance = Allowance(record.allow_unscored_rows, record.allow_unscored_share)
    return Gate([_restored(one, judge, source) for one in record.requirements], allowance)


def _typed(value: Any) -> Any:
    """As the form would get it from a browser."""
    return value if value is None or isinstance(value, list) else str(value)


def _restored(
    record: RequirementRecord, judge: Judge | None, source: Dataset | None
) -> Requirement:
    rule, found = parse_rule(record.rule), None
    if record.pin and record.pin.get("prompts"):
        # Their texts are in the pin, and the dataset that numbered them is not here.
        metric, options = parse_spec(rule.spec)
        options.pop("prompts", None)
        plain = resolve(replace(rule, spec=write_spec(metric, options)), judge, None).choice
        choice = plain and replace(plain, spec=rule.spec, prompts=record.pin["prompts"])
        found = with_warnings(Requirement(rule, choice))
    found = found or resolve(rule, judge, None)
    found.made_for = Pin(digest=digest(record.pin), definition=record.pin) if record.pin else None
    found.baseline = None if record.baseline is None else [Earlier(*one) for one in record.baseline]
    found.source, found.is_direction_set = source, record.direction_set
    found.is_threshold_typed = record.threshold_typed
    if rule.on not in (On.ANSWERED, On.BASELINE) and not record.threshold_typed:
        _refuse_stale(found)
    return found


def _refuse_stale(requirement: Requirement) -> None:
    """The file holds a number. Where its dataset is at hand, that leads back to the calibration."""
    rule, thresholds = requirement.rule, requirement.saved_thresholds()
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
