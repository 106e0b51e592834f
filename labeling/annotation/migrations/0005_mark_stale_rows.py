from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Q


def mark(apps: Apps, _: object) -> None:
    """Someone may have finished a partly labelled row, and a row without verdicts may be empty."""
    partly_labelled = Q(places__gt=0, is_blank=False)
    perhaps_empty = Q(stage="done", verdicts=[])
    states = apps.get_model("annotation", "RowState").objects
    states.filter(partly_labelled | perhaps_empty).update(is_stale=True)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_finished_by")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
