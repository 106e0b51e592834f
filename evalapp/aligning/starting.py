"""Plans an alignment, starts it, and scores the rows with its winner."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain

from django.db import transaction
from django.db.models import Max

from evalapp.aligning import splitting
from evalapp.aligning.models import PROVIDERS_FAULTS, AlignedRow, Alignment, Part, judges_claims
from evalapp.aligning.splitting import Parts
from evalapp.aligning.tuners.choosing import tuner_for
from evalapp.comparison.loading.oracles import Reader, Reading, is_unpaired, why_outdated
from evalapp.comparison.trials.repeating import choices_of
from evalapp.judging.models import Job, Pin, Run
from evalapp.judging.pins.defining import Choice, define
from evalapp.judging.pins.prompts import spec_reading_like
from evalapp.judging.runs import restarting
from evalapp.judging.runs import starting as runs
from evalapp.judging.runs.selecting import select_rows
from evalapp.stats.direction import Direction
from evalapp.work.celery import wake
from labeling.accounts.models import User
from labeling.annotation.models import Label
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming
from labeling.oracle.formulas import Oracle
from labeling.text.storable import digest

MAX_CANDIDATES = 6
MAX_ROWS = 100_000
MAX_WORDING = 10_000  # characters


@dataclass(frozen=True)
class Wishes:
    """What a lead may choose. A limit that is None has its default."""

    wording: str = ""
    rows: int | None = None  # that teach, and as many that compare
    test_rows: int | None = None
    candidates: int | None = None


@dataclass(frozen=True)
class Plan:
    """An alignment that could start. Making one stores nothing."""

    dataset: Dataset
    pin: Pin
    choice: Choice
    reading: Reading
    parts: Parts
    guidelines: str
    wording: str
    wishes: Wishes

    @property
    def candidates(self) -> int:
        return self.wishes.candidates or MAX_CANDIDATES

    @property
    def rows(self) -> list[AlignedRow]:
        return list(chain.from_iterable(self.parts.values()))

    @cached_property
    def request(self) -> str:
        labelled = sorted((row.row_id, row.part, row.labelled) for row in self.rows)
        # A new note or piece of evidence can change the examples. Labels are only ever added.
        labels = Label.objects.filter(row__dataset=self.dataset).exclude(
            note="", evidence__isnull=True
        )
        teaching = {row.row_id for row in self.parts[Part.TEACH]}
        newest = labels.values_list("row").annotate(Max("pk")).order_by("row")
        return digest(
            self.pin.digest,
            self.reading.direction,
            labelled,
            [label_id for row_id, label_id in newest if row_id in teaching],
            self.guidelines,
            self.wording,
            self.candidates,
        )

    def earlier(self) -> Alignment | None:
        """The alignment that this one would only repeat.

        One that ended without a result, or with rows that the provider failed on, may be redone.
        """
        same = Alignment.objects.filter(dataset=self.dataset, request=self.request)
        latest = same.select_related("run").order_by("pk").last()
        if latest is None or latest.run.state != Run.State.FINISHED:
            return latest
        has_faults = latest.run.jobs.filter(outcome__in=PROVIDERS_FAULTS).exists()
        return latest if latest.verdict and not has_faults else None


def plan(dataset: Dataset, pin: Pin, wishes: Wishes) -> Plan:
    with blaming("pin"):
        tuner = tuner_for(pin)
        ((choice,),) = choices_of(dataset, [pin]).values()
        reading = _reading(dataset, pin)
    wording = wishes.wording.replace("\r\n", "\n").strip()
    if wording and not tuner.takes_wording:
        raise InputError("This judge has no prompt, so it takes no wording.").at("wording")
    if len(wording) > MAX_WORDING:
        raise InputError(f"Your wording is over {MAX_WORDING:,} characters.").at("wording")
    parts = splitting.split(dataset, pin, reading.oracle)
    splitting.require_enough_labels(parts, pin)
    parts = {
        Part.TEACH: splitting.limited(parts, Part.TEACH, wishes.rows, tuner.default_rows),
        Part.COMPARE: splitting.limited(parts, Part.COMPARE, wishes.rows, tuner.default_rows),
        Part.TEST: splitting.limited(parts, Part.TEST, wishes.test_rows, tuner.default_test_rows),
    }
    guidelines = _guidelines(dataset, pin, reading.oracle) if tuner.takes_wording else ""
    return Plan(dataset, pin, choice, reading, parts, guidelines, wording, wishes)


def start(
    planned: Plan,
    *,
    max_cost: float | None = None,
    concurrency: int | None = None,
    by: User | None = None,
) -> Alignment:
    """A repeat gives the earlier alignment, and goes on with it if it is paused or cancelled."""
    concurrency_of_new = runs.CONCURRENCY if concurrency is None else concurrency
    runs.check_concurrency(concurrency_of_new)
    run = runs.new_run(
        planned.dataset,
        planned.choice.judge,
        aligns=True,
        state=Run.State.RUNNING,
        concurrency=concurrency_of_new,
        max_cost=runs.checked_cap(max_cost, planned.choice.paid_models),
        started_by=by,
    )
    with transaction.atomic():
        lock_dataset(planned.dataset.pk)
        earlier = planned.earlier()
        if not (earlier and earlier.verdict):
            _require_no_other(planned)
        alignment = earlier or _save(planned, run)
    if not earlier:
        wake(1)
    elif not earlier.verdict:
        restarting.resume(earlier.run, max_cost, concurrency)
    return alignment


def running_alignment(dataset: Dataset, pin: Pin) -> Alignment | None:
    running = Alignment.objects.filter(dataset=dataset, original=pin, run__state=Run.State.RUNNING)
    return running.order_by("pk").last()


def plan_use(alignment: Alignment) -> runs.Plan:
    """The run that lets the winner compete with the other pins: it scores the labelled rows."""
    if not alignment.spec:
        raise InputError("This alignment has no new judge to use.")
    dataset = alignment.dataset
    had_gold = alignment.original.scores.filter(dataset=dataset).exclude(gold="").exists()
    row_ids = select_rows(dataset, labelled=True)
    assert alignment.winner
    spec = spec_reading_like(dataset, alignment.winner, alignment.spec)
    planned = runs.plan(dataset, row_ids, alignment.run.judge, [spec], gold=had_gold)
    if digest(define(planned.choices[0])) != alignment.winner.digest:
        raise InputError(
            f"The judge {alignment.run.judge} or its framework has changed since the test, so the "
            "result no longer holds. Change it back, or score with it and improve the new pin."
        )
    return planned


def use(alignment: Alignment, by: User | None = None) -> Run:
    """The run gets a cap of the same size as the alignment had."""
    earlier = alignment.run
    return runs.start_run(
        plan_use(alignment), concurrency=earlier.concurrency, max_cost=earlier.max_cost, by=by
    )


def _guidelines(dataset: Dataset, pin: Pin, oracle: str) -> str:
    """Those that people followed. An own question has its own, which a draft holds already."""
    question = dataset.catalogue.questions.get(oracle)
    if question is None:
        return dataset.guidelines
    guidelines = question.current.guidelines
    is_held = any(guidelines in step for step in pin.options.get("evaluation_steps", ()))
    return "" if is_held else guidelines


def _reading(dataset: Dataset, pin: Pin) -> Reading:
    if judges_claims(pin):
        return Reading(Oracle.FAITHFULNESS, Direction.HIGHER)
    reading = Reader(dataset).read(pin)
    if outdated := why_outdated(dataset.catalogue, reading.oracle):
        raise InputError(f"{pin.name} {outdated}. Run the present draft, and improve that.")
    if is_unpaired(reading.oracle):
        raise InputError(
            f"{pin.name} is compared with no labels, so nothing says when it is wrong. "
            "Pair it first, as with `evalapp pin DATASET PIN --pair-with rating`."
        )
    return reading


def _require_no_other(planned: Plan) -> None:
    """Two at once would both pay for the original's verdicts."""
    running = running_alignment(planned.dataset, planned.pin)
    if running and running.request != planned.request:
        raise InputError(
            f"Run {running.run_id} is improving this judge. Wait for it, or cancel it first."
        )


def _save(planned: Plan, run: Run) -> Alignment:
    run.save()
    run.pins.add(planned.pin)
    alignment = Alignment.objects.create(
        dataset=planned.dataset,
        run=run,
        original=planned.pin,
        request=planned.request,
        wishes=asdict(planned.wishes),
        guidelines=planned.guidelines,
        wording=planned.wording,
        max_candidates=planned.candidates,
        oracle=planned.reading.oracle,
        direction=planned.reading.direction,
    )
    alignment.candidates.create(pin=planned.pin, title="As it is")
    for row in planned.rows:
        row.alignment = alignment
    AlignedRow.objects.bulk_create(planned.rows, batch_size=500)
    # Every job has a row. The job that plans takes the oldest, which an undo removes last.
    Job.objects.create(run=run, row_id=min(row.row_id for row in planned.rows))
    return alignment
