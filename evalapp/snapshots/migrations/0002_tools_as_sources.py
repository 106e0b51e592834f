from django.apps.registry import Apps
from django.db import migrations, models


def keep_meaning_of_labels(apps: Apps, _: object) -> None:
    """In the snapshots taken so far, no tool's result was a source."""
    with_tools = apps.get_model("datasets", "Row").objects.filter(has_tool_results=True)
    kept = apps.get_model("snapshots", "KeptRow").objects
    kept.filter(record__in=with_tools.values("pk")).update(chunks_only=True)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0004_tools_as_sources"),
        ("snapshots", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="keptrow",
            name="chunks_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="keptrow",
            name="expected_tools",
            field=models.JSONField(null=True),
        ),
        migrations.RunPython(keep_meaning_of_labels, migrations.RunPython.noop),
    ]
