from django.apps.registry import Apps
from django.db import migrations, models


def is_source(message: dict[str, str], chunks: list[str]) -> bool:
    """A copy of the rule in `labeling.text.messages`, since a migration imports no product code."""
    result = message.get("text", "")
    if message["role"] != "tool" or not result.strip():
        return False
    rest = result
    for chunk in sorted(filter(None, chunks), key=len, reverse=True):
        rest = rest.replace(chunk, "")
    return rest == result or any(map(str.isalnum, rest))


def mark_rows_with_tool_results(apps: Apps, _: object) -> None:
    rows = apps.get_model("datasets", "Row").objects
    texts = rows.exclude(unscored_context=[]).values_list("pk", "contexts", "unscored_context")
    row_ids = [
        pk
        for pk, chunks, messages in texts.iterator(100)
        if any(is_source(message, chunks) for message in messages)
    ]
    for start in range(0, len(row_ids), 500):
        rows.filter(pk__in=row_ids[start : start + 500]).update(has_tool_results=True)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_archived"),
    ]

    operations = [
        migrations.AddField(
            model_name="row",
            name="chunks_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="row",
            name="conversation",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="row",
            name="expected_tools",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="row",
            name="has_tool_results",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="row",
            name="opening_digest",
            field=models.CharField(blank=True, default="", max_length=16),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(fields=["dataset", "conversation"], name="turns_of_a_conversation"),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(
                condition=models.Q(("has_tool_results", True)), fields=["dataset"], name="tool_rows"
            ),
        ),
        migrations.RunPython(mark_rows_with_tool_results, migrations.RunPython.noop),
    ]
