from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import Q


def keep_meaning_of_labels(apps: Apps, _: object) -> None:
    """A row on which anyone has begun stays labelled against its chunks alone."""
    labels = apps.get_model("annotation", "Label").objects
    ratings = apps.get_model("annotation", "Rating").objects
    drafts = apps.get_model("annotation", "Turn").objects.filter(draft__isnull=False)
    is_begun = Q()
    for records in (labels, ratings, drafts):
        is_begun |= Q(pk__in=records.values("row"))
    rows = apps.get_model("datasets", "Row").objects
    rows.filter(is_begun, has_tool_results=True).update(chunks_only=True)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0004_tools_as_sources"),
        ("annotation", "0005_mark_stale_rows"),
    ]

    operations = [
        migrations.AddField(
            model_name="label",
            name="chunks_only",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(keep_meaning_of_labels, migrations.RunPython.noop),
    ]
