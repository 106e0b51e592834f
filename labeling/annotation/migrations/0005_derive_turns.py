"""Works out who has finished each stored row, and which rows have nothing to label.

It hands the models of its own time to the ledger, so that the rules keep one home.
"""

from collections.abc import Iterator
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F, Q

from labeling.annotation.ledger import Ledger, in_batches


def ledgers_of(apps: Apps, dataset: Any, states: Any) -> Iterator[Ledger]:
    for batch in in_batches(states.values_list("pk", flat=True)):
        loaded = states.filter(pk__in=batch).select_related("row")
        ledgers = {state.pk: Ledger(dataset, state) for state in loaded}
        claims, labels, ratings = (
            apps.get_model("annotation", name).objects.filter(row__in=batch).order_by("pk")
            for name in ("Claim", "Label", "Rating")
        )
        for claim in claims:
            ledgers[claim.row_id].claims.append(claim)
        for label in labels:
            ledgers[label.row_id].enter([label])
        for rating in ratings:
            ledgers[rating.row_id].ratings.append(rating)
        yield from ledgers.values()


def derive(apps: Apps, schema_editor: object) -> None:
    states = apps.get_model("annotation", "RowState").objects
    partly_labelled = Q(places__gt=0, is_blank=False)
    perhaps_empty = Q(stage="done", verdicts=[])
    for dataset in apps.get_model("datasets", "Dataset").objects.all():
        concerned = states.filter(partly_labelled | perhaps_empty, dataset=dataset)
        for ledger in ledgers_of(apps, dataset, concerned):
            stored = states.filter(pk=ledger.state.pk)
            if ledger.state.places:
                stored.update(finished_by=ledger.finished_by())
            elif ledger.has_nothing_to_label():
                stored.update(stage="empty", revision=F("revision") + 1)


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_finished_by"),
        ("datasets", "0003_archived"),
    ]

    operations = [migrations.RunPython(derive, migrations.RunPython.noop)]
