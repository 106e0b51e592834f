from django.apps.registry import Apps
from django.db import migrations


def mark_stale(apps: Apps, _: object) -> None:
    """These rows may have all the labels of the oracle `noise_resistance`, which is new."""
    labels = apps.get_model("annotation", "Label").objects.filter(step="in_reference")
    states = apps.get_model("annotation", "RowState").objects
    states.filter(pk__in=labels.values("row")).update(is_stale=True)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_kinds_of_error")]
    operations = [migrations.RunPython(mark_stale, migrations.RunPython.noop)]
