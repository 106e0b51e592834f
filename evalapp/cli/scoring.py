import time
from argparse import Namespace

from evalapp.cli.common import Commands, add, add_json, add_rag_version, group, print_json, tell
from evalapp.cli.worker_process import WorkerProcess
from evalapp.judging import runs
from evalapp.judging.judges import add_judge, judge_named
from evalapp.judging.metrics import METRICS
from evalapp.judging.models import Run
from labeling.datasets.access import dataset_named, rows_of_version
from labeling.errors import InputError

_POLL = 0.25
_TELL_EVERY = 3


def add_commands(commands: Commands) -> None:
    parser = add(group(commands, "judge", "Define judges."), "add", judge_add)
    parser.add_argument("name")
    parser.add_argument("--base-url", required=True, metavar="URL")
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-key-env", metavar="VAR", help="the worker's variable with the key")
    parser.add_argument("--timeout", default=120, metavar="S", help="for each request")
    parser.add_argument("--price-in", metavar="P", help="per million tokens")
    parser.add_argument("--price-out", metavar="P", help="per million tokens")

    parser = add(commands, "run", run)
    parser.add_argument("dataset", nargs="?")
    parser.add_argument("--judge", metavar="NAME", help="`local`, or one made by `judge add`")
    parser.add_argument(
        "--metric",
        action="extend",
        nargs="+",
        metavar="SPEC",
        help=f"NAME[:OPTION=VALUE,...], where NAME is one of: {', '.join(METRICS)}",
    )
    parser.add_argument("--fresh", action="store_true", help="ask again, reusing no score")
    parser.add_argument("--concurrency", type=int, default=runs.CONCURRENCY, metavar="N")
    parser.add_argument("--resume", type=int, metavar="RUN_ID", help="go on with a halted run")
    parser.add_argument("--wait", action="store_true", help="with a worker, if none is alive")
    add_rag_version(parser)
    add_json(parser)


def judge_add(options: Namespace) -> None:
    """Add a model behind an OpenAI-compatible endpoint."""
    print(f"Added the judge {add_judge(**vars(options))}.")


def run(options: Namespace) -> int:
    """Score a dataset's rows."""
    started = _start(options) if options.resume is None else _resume(options)
    if options.wait:
        _wait(started)
    elif not runs.a_worker_is_alive():
        tell("No worker is alive. The run begins once `evalapp serve` or `evalapp worker` does.")
    progress = runs.progress(started)
    if started.reason:
        tell(f"{started.reason} Go on with: evalapp run --resume {started.pk}")
    if options.json:
        summary = {"run": started.pk, "state": started.state, "outcomes": progress.outcomes}
        print_json(summary | {"reused": progress.reused, "reason": started.reason or None})
    else:
        counts = ", ".join(f"{n:,} {outcome}" for outcome, n in progress.ranked)
        print(f"Run {started.pk} is {started.state}: {counts or 'no score yet'}.")
    return int(started.state in (Run.State.PAUSED, Run.State.STOPPED))


def _start(options: Namespace) -> Run:
    if not (options.dataset and options.judge and options.metric):
        raise InputError("Give a dataset, --judge and --metric, or --resume.")
    dataset = dataset_named(options.dataset)
    return runs.start_run(
        dataset,
        rows_of_version(dataset, options.rag_version),
        judge_named(options.judge),
        options.metric,
        concurrency=options.concurrency,
        fresh=options.fresh,
    )


def _resume(options: Namespace) -> Run:
    if options.dataset or options.judge or options.metric:
        raise InputError("A resumed run keeps its dataset, judge and metrics. Give only --resume.")
    halted = Run.objects.filter(pk=options.resume).first()
    if halted is None:
        raise InputError(f"There is no run {options.resume}.")
    runs.resume(halted)
    return halted


def _wait(run: Run) -> None:
    told = 0.0
    with WorkerProcess(threads=run.concurrency) as worker:
        try:
            while run.state == Run.State.RUNNING:
                if not runs.a_worker_is_alive() and not worker.keep_running():
                    runs.halt(run, Run.State.PAUSED, "The worker keeps exiting.")
                if time.monotonic() - told > _TELL_EVERY:
                    told, progress = time.monotonic(), runs.progress(run)
                    tell(f"Run {run.pk}: {progress.done:,} of {progress.total:,}")
                time.sleep(_POLL)
                run.refresh_from_db()
        except KeyboardInterrupt:
            runs.halt(run, Run.State.STOPPED, "Stopped from the command line.")
            run.refresh_from_db()
