"""The demo's dataset, visitor and first runs. Loading them again adds nothing."""

import json
from typing import Any

from evalapp.demo.record import RECORDINGS, ROWS
from evalapp.files.imports.importing import import_file
from evalapp.files.rows.row_file import RowFile
from evalapp.judging.models import Judge, Run
from evalapp.judging.pins.judges import local_judge
from evalapp.judging.runs import starting
from evalapp.work.locks import exclusively
from labeling.accounts.models import Link, Role, User
from labeling.accounts.people import add_user, make_link
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError

DATASET = "support-bot-demo"
VISITOR = "demo-visitor"
LOCAL_SPECS = ("ragas.faithfulness", "deepeval.faithfulness")
GUIDELINES = """\
Judge each claim by the chunks alone, not by what you know or think likely.

Supported: the chunks say it, or it follows from them directly.
Unsupported: the chunks are silent on it.
Contradicted: the chunks say otherwise. Mark the passage that does.
Not a claim: a greeting, an apology, or "I don't know".

Read a short answer together with its question."""


def load_demo() -> str:
    """Returns the path of a one-time link that signs the visitor in."""
    with exclusively("demo"):
        visitor = User.objects.filter(username=VISITOR).first() or add_user(VISITOR, Role.ADMIN)
        if not visitor.is_active:
            raise InputError(f"The account {VISITOR} is switched off.")
        defaults = {"guidelines": GUIDELINES, "model_labelled": True}
        dataset, _ = Dataset.objects.get_or_create(name=DATASET, defaults=defaults)
        import_file(RowFile(ROWS, ROWS.name), DATASET)
        dataset.members.add(visitor)
        _start_runs(dataset)
        return make_link(visitor, Link.Purpose.SIGN_IN)


def _start_runs(dataset: Dataset) -> None:
    """The local judge scores every row, and each recording scores the rows that it was made on."""
    rows = Row.objects.of(dataset)
    planned = [(local_judge(), rows, list(LOCAL_SPECS))]
    for recording in json.loads(RECORDINGS.read_text(encoding="utf-8")):
        recorded_rows = rows.filter(key__in=recording["rows"])
        planned.append((_replaying_judge(recording), recorded_rows, [recording["spec"]]))
    for judge, rows_to_score, specs in planned:
        if not dataset.runs.filter(judge=judge).exclude(state=Run.State.PREPARING).exists():
            row_ids = list(rows_to_score.order_by("pk").values_list("pk", flat=True))
            starting.start_run(starting.plan(dataset, row_ids, judge, specs))


def _replaying_judge(recording: dict[str, Any]) -> Judge:
    short_name = recording["model"].partition("/")[2].removesuffix("-Instruct")
    judge, _ = Judge.objects.get_or_create(
        name=f"recording of {short_name}",
        defaults={
            "kind": Judge.Kind.RECORDING,
            "base_url": "http://recording.invalid/v1",
            "model": recording["model"],
            "replies": recording["replies"],
        },
    )
    return judge
