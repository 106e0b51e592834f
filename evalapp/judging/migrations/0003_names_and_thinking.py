"""Works out the new columns for stored pins and judges. No stored value is changed."""

from typing import Any

from django.db import migrations

from evalapp.judging.endpoints.replies import dig
from evalapp.judging.endpoints.thinking import has_thinking
from evalapp.judging.models import Judge, Pin
from evalapp.judging.naming import name_apart


def name_pins_apart(apps: Any, _: Any) -> None:
    """A name must follow today's rule, so this uses today's classes, which it never saves."""
    stored_pins = apps.get_model("judging", "Pin").objects.order_by("pk")
    stored_judges = apps.get_model("judging", "Judge").objects
    pins = [Pin(**pin) for pin in stored_pins.values("id", "digest", "judge", "definition")]
    judges = stored_judges.values("name", "kind", "base_url", "model", "replies")
    scores = apps.get_model("judging", "Score").objects.order_by()
    used = set(scores.values_list("pin", flat=True).distinct())
    name_apart(pins, [Judge(**judge) for judge in judges], used)
    for pin in pins:
        stored_pins.filter(pk=pin.pk).update(judge_changed=pin.judge_changed, mark=pin.mark)


def mark_judges_that_think(apps: Any, _: Any) -> None:
    """Otherwise a run would reuse the scores that were read from their drafts, and never ask."""
    for judge in apps.get_model("judging", "Judge").objects.filter(kind="endpoint"):
        if any(
            has_thinking(exchange) and dig(exchange, "request", "model") == judge.model
            for checks in judge.runs.values_list("checks", flat=True)
            for exchange in checks
        ):
            judge.strip_thinking = True
            judge.save(update_fields=["strip_thinking"])


class Migration(migrations.Migration):
    dependencies = [("judging", "0002_providers_and_names")]

    operations = [
        migrations.RunPython(name_pins_apart, migrations.RunPython.noop),
        migrations.RunPython(mark_judges_that_think, migrations.RunPython.noop),
    ]
