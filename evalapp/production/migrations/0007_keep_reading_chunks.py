from django.apps.registry import Apps
from django.db import migrations

_COULD_READ_TOOL_RESULTS = ("faithfulness", "recall", "g_eval")


def keep_pins(apps: Apps, _: object) -> None:
    """A rule that has scored rows with tools' results goes on without reading those results."""
    with_tools = apps.get_model("datasets", "Row").objects.filter(has_tool_results=True)
    rules = apps.get_model("production", "SamplingRule").objects
    for rule in rules.filter(dataset__in=with_tools.values("dataset")):
        rule.specs = [_without_tool_results(spec) for spec in rule.specs]
        rule.save(update_fields=["specs"])


def _without_tool_results(spec: str) -> str:
    name, _, options = spec.partition(":")
    if not any(word in name for word in _COULD_READ_TOOL_RESULTS):
        return spec
    return f"{name}:{options},tool_results=false" if options else f"{name}:tool_results=false"


class Migration(migrations.Migration):
    dependencies = [("datasets", "0004_tools_as_sources"), ("production", "0006_caught_up")]
    operations = [migrations.RunPython(keep_pins, migrations.RunPython.noop)]
