"""Fills the new columns for stored pins and judges. No stored value is changed."""

import re
from typing import Any

from django.db import migrations

THINKING = re.compile(r"\s*<(think|thinking|reasoning)>")


def mark_pins_as_unnamed(apps: Any, _: Any) -> None:
    apps.get_model("judging", "Pin").objects.update(is_unnamed=True)


def has_thought(exchange: Any, model: str) -> bool:
    try:
        asked = exchange["request"]["model"]
        content = exchange["reply"]["choices"][0]["message"]["content"]
    except (LookupError, TypeError):
        return False
    if asked != model:
        return False
    return bool(THINKING.match(content)) if isinstance(content, str) else isinstance(content, list)


def mark_judges_that_think(apps: Any, _: Any) -> None:
    """Otherwise a run would reuse the scores that were read from their drafts, and never ask."""
    for judge in apps.get_model("judging", "Judge").objects.filter(kind="endpoint"):
        if any(
            has_thought(exchange, judge.model)
            for checks in judge.runs.values_list("checks", flat=True)
            for exchange in checks
        ):
            judge.strip_thinking = True
            judge.save(update_fields=["strip_thinking"])


class Migration(migrations.Migration):
    dependencies = [("judging", "0002_providers_and_names")]

    operations = [
        migrations.RunPython(mark_pins_as_unnamed, migrations.RunPython.noop),
        migrations.RunPython(mark_judges_that_think, migrations.RunPython.noop),
    ]
