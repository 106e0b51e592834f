from django.apps.registry import Apps
from django.db import migrations


def mark(apps: Apps, _: object) -> None:
    """A rule that has a problem has drawn traces which no run has taken."""
    broken = apps.get_model("production", "SamplingRule").objects.exclude(problem="")
    taken = apps.get_model("judging", "Job").objects.filter(run__daily__isnull=False)
    drawn = apps.get_model("production", "Trace").objects.filter(
        dataset__in=broken.values("dataset"), chance__isnull=False, is_sampled=True
    )
    drawn.exclude(row__in=taken.values("row")).update(awaits_run=True)


class Migration(migrations.Migration):
    dependencies = [("production", "0003_catching_up")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
