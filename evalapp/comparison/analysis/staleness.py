"""Whether a saved threshold is still the one that its rule chooses from the rows that chose it.

Rows that were labelled or scored later do not count, so going on with the work never stops a gate.
"""

import shlex

import numpy as np

from evalapp.comparison.loading.bad_answers import describe, is_bad, rule_of
from evalapp.comparison.loading.grid import Grid, grid_of
from evalapp.comparison.loading.labels import load_labels
from evalapp.comparison.loading.oracles import Reader, Reading, is_unpaired
from evalapp.comparison.loading.overview import overview
from evalapp.comparison.models import Calibration
from evalapp.stats.figure import Floats
from evalapp.stats.thresholds import Error, LabelledScores, recommend
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.errors import InputError


def rows_that_choose(grid: Grid, line: int) -> list[list[float]]:
    """What a calibration keeps as `chosen_from`."""
    labelled = grid.labelled_scores(line).among(grid.chooses)
    columns = (grid.rows, labelled.questions, labelled.scores)
    listed = (column[labelled.counted].tolist() for column in columns)
    return [list(row) for row in zip(*listed, strict=True)]


def stale_thresholds(dataset: Dataset) -> dict[int, str]:
    saved = Calibration.objects.filter(dataset=dataset).select_related("pin", "dataset")
    latest = {calibration.pin_id: calibration for calibration in saved}
    return {each.pk: why for each in latest.values() if (why := why_stale(each))}


def why_stale(saved: Calibration) -> str:
    """Empty while it holds. Otherwise it names the cause and the command that renews it."""
    reading = Reader(saved.dataset, saved.scope.ratings).read(saved.pin)
    opening = f"The threshold {saved.threshold:g} of {saved.pin.name} is out of date:"
    renewal = f"Renew it with: {renew_command(saved, reading)}"
    if is_unpaired(reading.oracle) and saved.tolerance is not None:
        pairing = ["evalapp", "pin", saved.dataset.name, saved.pin.short, "--pair-with", "ORACLE"]
        return (
            f"{opening} the pin is compared with no labels. Pair it with those that ask what it "
            f"asks: {shlex.join(pairing)}. {renewal}"
        )
    if reading.direction != saved.direction:
        change = f"a {saved.direction} score was taken as better, and a {reading.direction} one is"
        return f"{opening} {change}. {renewal}"
    if saved.tolerance is None:  # no label had a part in one that was set by hand
        return ""
    choosing = _as_labelled_now(saved, reading)
    meaning = describe(rule_of(saved.dataset), reading.oracle)
    has_same_meaning = meaning == saved.figures.get("bad_answer")
    if has_same_meaning and saved.chosen_from is None and _has_same_counts(saved, choosing):
        return ""
    chosen = recommend(choosing.curve(), Error(saved.error), saved.tolerance)
    if chosen and chosen.threshold == saved.threshold:
        return ""
    cause = "labels that it rested on have changed"
    if not has_same_meaning:
        cause = f"a bad answer was {saved.figures.get('bad_answer')}, and is {meaning}"
    result = f"gives {chosen.threshold:g}" if chosen else "gives no threshold"
    return f"{opening} {cause}, so its rule {result}. {renewal}"


def renew_command(saved: Calibration, reading: Reading) -> str:
    words = ["evalapp", "calibrate", saved.dataset.name, "--pin", saved.pin.short]
    if saved.tolerance is None:
        words += ["--threshold", "T"]
    else:
        words += [f"--{saved.error.replace('_', '-')}", f"{saved.tolerance * 100:g}%"]
    scope = saved.scope
    if scope.rag_version:
        words += ["--rag-version", scope.rag_version]
    if scope.slice:
        words += ["--slice", scope.slice]
    if scope.blind:
        words.append("--blind")
    if reading.other_source:
        words.append("--ratings" if scope.ratings else "--no-ratings")
    return shlex.join([*words, "--save"])


def _as_labelled_now(saved: Calibration, reading: Reading) -> LabelledScores:
    chosen_from = _rows_of_today(saved) if saved.chosen_from is None else saved.chosen_from
    row_ids, questions, scores = np.array(chosen_from, float).reshape(-1, 3).T
    bad = _bad_now(saved, reading.oracle, row_ids.astype(int).tolist())
    return LabelledScores(questions.astype(int), scores, bad, reading.direction)


def _bad_now(saved: Calibration, oracle: str, row_ids: list[int]) -> Floats:
    """NaN for a row that is gone or excluded, or whose labels no longer say."""
    dataset, states = saved.dataset, dict[int, RowState]()
    for batch in in_batches(row_ids):
        included = RowState.objects.of(dataset).filter(pk__in=batch, exclusion="")
        states |= included.only("oracles", "verdicts").in_bulk()
    if saved.scope.blind:
        labels = load_labels(dataset, {pk: state.verdicts for pk, state in states.items()})
        states |= {pk: of_row.blind[0] for pk, of_row in labels.items() if of_row.blind}
    rule = rule_of(dataset)
    bad = {
        pk: is_bad(rule, oracle, state.oracles.get(oracle), state.verdicts)
        for pk, state in states.items()
    }
    return np.array([bad.get(pk) for pk in row_ids], float)


def _rows_of_today(saved: Calibration) -> list[list[float]]:
    """These stand in where the rows that chose it are not on record, as after an import."""
    scope = saved.scope
    try:
        whole = overview(
            saved.dataset, scope.rag_version, slice_key=scope.slice, ratings=scope.ratings
        )
    except InputError:  # its RAG version or its slice is gone
        return []
    whole = whole.as_blind() if scope.blind else whole
    if (of_pin := next((each for each in whole.pins if each.pin == saved.pin), None)) is None:
        return []
    grid = grid_of(whole, whole, of_pin.oracle, [of_pin], rule_of(saved.dataset))
    return rows_that_choose(grid, 0)


def _has_same_counts(saved: Calibration, choosing: LabelledScores) -> bool:
    then, now = saved.figures.get("chosen_on"), choosing.errors_at(saved.threshold)
    return isinstance(then, dict) and all(
        isinstance(rate := then.get(error), dict)
        and (rate.get("count"), rate.get("n")) == (now.of(error).count, now.of(error).n)
        for error in Error
    )
