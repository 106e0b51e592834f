import time
from argparse import Namespace

from django.utils.text import Truncator

from evalapp.cli import estimates
from evalapp.cli.common import Commands, add, add_json, add_rag_version, print_json, tell
from evalapp.cli.worker_process import WorkerProcess
from evalapp.filters import money
from evalapp.judging import runs
from evalapp.judging.estimating import estimate
from evalapp.judging.jobs import halt
from evalapp.judging.judges import judge_named
from evalapp.judging.models import Run
from evalapp.judging.progress import a_worker_is_alive, causes, progress, spent, waits, warnings
from evalapp.judging.replaying import replay_all
from evalapp.judging.selecting import FILTERS, select_rows
from labeling.datasets.access import dataset_named, row_ids_of_version
from labeling.errors import InputError

_POLL = 0.25
_TELL_EVERY = 3
_STOPPED = "Stopped from the command line."
_OF_A_NEW_RUN = "dataset judge metric gold fresh labelled filter sample seed estimate rag_version"


def add_commands(commands: Commands) -> None:
    parser = add(commands, "run", run)
    flag = parser.add_argument
    flag("dataset", nargs="?")
    flag("--judge", metavar="NAME", help="`local`, or one made by `judge add`")
    flag("--metric", action="extend", nargs="+", metavar="SPEC", help="see `evalapp metrics`")
    flag("--gold", action="store_true", help="also run the verdict step on the labelled claims")
    flag("--fresh", action="store_true", help="ask again, reusing no score")
    flag(
        "--concurrency", type=int, metavar="N", help=f"rows in flight; default: {runs.CONCURRENCY}"
    )
    flag("--max-cost", type=float, metavar="X", help="pause there; `inf` lifts it on --resume")
    flag("--labelled", action="store_true", help="only the rows that have an oracle")
    flag("--filter", action="append", default=[], metavar="NAME=VALUE", help=", ".join(FILTERS))
    flag("--sample", default="", metavar="N", help="a number of rows, or a share such as 10%%")
    flag("--seed", type=int, default=0, help="of the sample")
    flag("--estimate", action="store_true", help="say what it would cost, and start nothing")
    flag("--wait", action="store_true", help="with a worker, if none is alive")
    earlier = parser.add_mutually_exclusive_group().add_argument
    earlier("--resume", type=int, metavar="RUN_ID", help="go on with a paused or cancelled run")
    earlier("--cancel", type=int, metavar="RUN_ID", help="stop a run")
    earlier("--retry-failed", type=int, metavar="RUN_ID", help="ask again for its failed rows")
    add_rag_version(parser)
    add_json(parser)

    parser = add(commands, "replay", replay)
    parser.add_argument("dataset")
    add_rag_version(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    """Score a dataset's rows."""
    if (started := _earlier(options)) is None:
        planned = _plan(options)
        if options.estimate:
            estimates.show(estimate(planned), as_json=options.json)
            return 0
        foreseen = estimate(planned)
        concurrency = runs.CONCURRENCY if options.concurrency is None else options.concurrency
        started = runs.start_run(planned, concurrency=concurrency, max_cost=options.max_cost)
        estimates.tell_briefly(foreseen)
    if options.wait:
        _wait(started)
    _sum_up(started, as_json=options.json)
    return int(started.state in (Run.State.PAUSED, Run.State.STOPPED) and options.cancel is None)


def _plan(options: Namespace) -> runs.Plan:
    if not (options.dataset and options.judge and options.metric):
        raise InputError("Give a dataset, --judge and --metric, or --resume.")
    dataset, filters = dataset_named(options.dataset), {}
    for pair in options.filter:
        name, _, value = pair.partition("=")
        if not value or name in filters:
            raise InputError("Give each filter once, as NAME=VALUE, such as tag=lang=en.")
        filters[name] = value
    if options.rag_version:
        filters["rag_version"] = options.rag_version
    row_ids = select_rows(
        dataset,
        labelled=options.labelled,
        filters=filters,
        sample=options.sample,
        seed=options.seed,
    )
    judge = judge_named(options.judge)
    return runs.plan(
        dataset, row_ids, judge, options.metric, gold=options.gold, fresh=options.fresh
    )


def _earlier(options: Namespace) -> Run | None:
    """Does what is asked of an earlier run, if anything is."""
    named = (options.resume, options.cancel, options.retry_failed)
    if (number := next((one for one in named if one is not None), None)) is None:
        return None
    if any(getattr(options, name) for name in _OF_A_NEW_RUN.split()):
        raise InputError("An earlier run keeps its rows, judge and metrics. Give only its number.")
    if (earlier := Run.objects.filter(pk=number).first()) is None:
        raise InputError(f"There is no run {number}.")
    if options.retry_failed is not None:
        return runs.retry_failed(
            earlier, max_cost=options.max_cost, concurrency=options.concurrency
        )
    if options.resume is not None:
        runs.resume(earlier, options.max_cost, options.concurrency)
    else:
        halt(earlier, Run.State.STOPPED, _STOPPED)
        earlier.refresh_from_db()
    return earlier


def _wait(run: Run) -> None:
    told = time.monotonic()
    with WorkerProcess(threads=run.concurrency) as worker:
        try:
            # Rows in flight when a run halts are paid for, so they are waited for too.
            while run.state == Run.State.RUNNING or (runs.in_flight(run) and a_worker_is_alive()):
                is_running = run.state == Run.State.RUNNING
                if is_running and not a_worker_is_alive() and not worker.keep_running():
                    halt(run, Run.State.PAUSED, "The worker keeps exiting.")
                if time.monotonic() - told > _TELL_EVERY:
                    told, so_far = time.monotonic(), progress(run)
                    waiting = waits(run) if a_worker_is_alive() else ["A worker is starting."]
                    tell(f"Run {run.pk}: {so_far.done:,} of {so_far.total:,}. {' '.join(waiting)}")
                time.sleep(_POLL)
                run.refresh_from_db()
        except KeyboardInterrupt:
            halt(run, Run.State.STOPPED, _STOPPED)
    run.refresh_from_db()


def _sum_up(run: Run, *, as_json: bool) -> None:
    done, warned, cost = progress(run), warnings(run), spent(run)
    for outcome, error in causes(run).items():
        cause = Truncator(" ".join(error.split())).chars(300)
        tell(f"The first {outcome}: {cause}")
    for line in (*(f"Warning: {warning}" for warning in warned), *waits(run)):
        tell(line)
    if run.reason:
        cap = " --max-cost X" if run.max_cost and (cost is None or cost >= run.max_cost) else ""
        tell(f"{run.reason}\nGo on with: evalapp run --resume {run.pk}{cap}")
    if as_json:
        summary = {"run": run.pk, "state": run.state, "outcomes": done.outcomes}
        summary |= {"gold_outcomes": done.gold_outcomes, "reused": done.reused, "spent": cost}
        summary["seconds"] = run.finished and (run.finished - run.created).total_seconds()
        print_json(summary | {"reason": run.reason or None, "warnings": warned})
        return
    counts = ", ".join(f"{n:,} {outcome}" for outcome, n in done.ranked) or "no score yet"
    gold = ", ".join(f"{n:,} {outcome}" for outcome, n in done.gold_outcomes.most_common())
    more = f" Gold run: {gold}." * bool(gold) + f" Cost: {money(cost)}." * (cost != 0)
    print(f"Run {run.pk} is {run.state}: {counts}.{more}")


def replay(options: Namespace) -> int:
    """Put the stored replies through the frameworks again, and compare. No judge is asked."""
    dataset, same, different = dataset_named(options.dataset), 0, []
    for one in replay_all(dataset, row_ids_of_version(dataset, options.rag_version)):
        same += one.is_same
        if not one.is_same:
            was, now = ({"value": s.value, "outcome": s.outcome} for s in (one.score, one.measured))
            where = {"id": one.score.row.key, "pin": one.score.pin.short}
            different.append(where | {"stored": was, "replayed": now})
    if options.json:
        print_json({"same": same, "different": different})
    else:
        for found in different:
            print("{id} under {pin}: stored {stored}, replayed {replayed}".format(**found))
        print(f"Replayed: {same:,} the same, {len(different):,} different.")
    return int(bool(different))
