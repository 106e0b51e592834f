"""The commands `run` and `replay`."""

from argparse import Namespace

from evalapp.cli.shared import estimates, waiting
from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_filter,
    add_json,
    add_rag_version,
    filters_of,
    print_json,
)
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.judging.models import Run
from evalapp.judging.pins.defining import judge_when_none_is_named
from evalapp.judging.pins.drafted_judge import draft_judge
from evalapp.judging.pins.judges import judge_named
from evalapp.judging.runs import restarting, starting
from evalapp.judging.runs.estimating import estimate
from evalapp.judging.runs.jobs import cancel
from evalapp.judging.runs.replaying import replay_all
from evalapp.judging.runs.selecting import select_rows
from evalapp.own_questions.changing import question_in
from labeling.datasets.access import dataset_named, row_ids_of_version
from labeling.errors import InputError

# The options that only a new run takes.
_OF_A_NEW_RUN = (
    "dataset judge metric question gold fresh labelled filter sample seed estimate rag_version"
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "run", run)
    flag = parser.add_argument
    flag("dataset", nargs="?")
    flag("--judge", metavar="NAME", help="`local`, or one made by `judge add`")
    flag("--metric", action="extend", nargs="+", metavar="SPEC", help="see `evalapp metrics`")
    about = "run the judge that is drafted for this question of your own"
    flag("--question", action="extend", nargs="+", metavar="KEY", help=about)
    flag("--gold", action="store_true", help="also run the verdict step on the labelled claims")
    flag("--fresh", action="store_true", help="ask again, reusing no score")
    flag(
        "--concurrency",
        type=int,
        metavar="N",
        help=f"rows in flight; default: {starting.CONCURRENCY}",
    )
    flag("--max-cost", type=float, metavar="X", help="pause there; `inf` lifts it on --resume")
    flag("--labelled", action="store_true", help="only the rows that have an oracle")
    add_filter(parser)
    flag("--sample", default="", metavar="N", help="a number of rows, or a share such as 10%%")
    flag("--seed", type=int, default=0, help="of the sample")
    flag("--estimate", action="store_true", help="say what it would cost, and start nothing")
    flag("--wait", action="store_true", help="with a worker, if none is alive")
    earlier = parser.add_mutually_exclusive_group().add_argument
    earlier("--resume", type=int, metavar="RUN_ID", help="go on with a paused or cancelled run")
    earlier("--cancel", type=int, metavar="RUN_ID", help="stop a running or a paused run")
    earlier("--retry-failed", type=int, metavar="RUN_ID", help="ask again for its failed rows")
    add_rag_version(parser)
    add_json(parser)

    parser = add_command(commands, "replay", replay)
    parser.add_argument("dataset")
    add_rag_version(parser)
    add_seen_by(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    """Score a dataset's rows."""
    started = _act_on_earlier_run(options)
    if started is None:
        planned = _plan(options)
        foreseen = estimate(planned)
        if options.estimate:
            estimates.print_estimate(foreseen, as_json=options.json)
            return 0
        concurrency = starting.CONCURRENCY if options.concurrency is None else options.concurrency
        started = starting.start_run(planned, concurrency=concurrency, max_cost=options.max_cost)
        estimates.print_total(foreseen)
    if options.wait:
        waiting.wait(started)
    waiting.print_result(started, as_json=options.json)
    return int(started.state in (Run.State.PAUSED, Run.State.STOPPED) and options.cancel is None)


def _plan(options: Namespace) -> starting.Plan:
    if not (options.dataset and (options.metric or options.question)):
        raise InputError("Give a dataset, --judge and --metric, or --resume.")
    dataset = dataset_named(options.dataset)
    row_ids = select_rows(
        dataset,
        labelled=options.labelled,
        filters=filters_of(options),
        sample=options.sample,
        seed=options.seed,
    )
    questions = [question_in(dataset, key) for key in options.question or ()]
    drafts = [draft_judge(dataset.catalogue, question).spec for question in questions]
    specs = [*(options.metric or ()), *drafts]
    judge = judge_named(options.judge) if options.judge else judge_when_none_is_named(specs)
    return starting.plan(dataset, row_ids, judge, specs, gold=options.gold, fresh=options.fresh)


def _act_on_earlier_run(options: Namespace) -> Run | None:
    """Resumes, cancels or retries a run. Returns None if the options ask for none of these."""
    named = (options.resume, options.cancel, options.retry_failed)
    number = next((run_id for run_id in named if run_id is not None), None)
    if number is None:
        return None
    if any(getattr(options, name) for name in _OF_A_NEW_RUN.split()):
        raise InputError("An earlier run keeps its rows, judge and metrics. Give only its number.")
    if (earlier := Run.objects.filter(pk=number).first()) is None:
        raise InputError(f"There is no run {number}.")
    if options.retry_failed is not None:
        return restarting.retry_failed(
            earlier, max_cost=options.max_cost, concurrency=options.concurrency
        )
    if options.resume is not None:
        restarting.resume(earlier, options.max_cost, options.concurrency)
    else:
        cancel(earlier, waiting.STOP_REASON)
        earlier.refresh_from_db()
    return earlier


def replay(options: Namespace) -> int:
    """Put the stored replies through the frameworks again, and compare. No judge is asked."""
    dataset = dataset_named(options.dataset)
    readers = Readers(options)
    same = 0
    different = []
    for replayed in replay_all(dataset, row_ids_of_version(dataset, options.rag_version)):
        if replayed.is_same:
            same += 1
            continue
        score, measured = replayed.score, replayed.measured
        readers.saw_scores_of([score.row_id])
        different.append(
            {
                "id": score.row.key,
                "pin": score.pin.short,
                "stored": {"value": score.value, "outcome": score.outcome},
                "replayed": {"value": measured.value, "outcome": measured.outcome},
            }
        )
    if options.json:
        print_json({"same": same, "different": different})
    else:
        for entry in different:
            print("{id} under {pin}: stored {stored}, replayed {replayed}".format(**entry))
        print(f"Replayed: {same:,} the same, {len(different):,} different.")
    return int(bool(different))
