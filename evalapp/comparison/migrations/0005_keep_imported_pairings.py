from typing import Any

from django.apps.registry import Apps
from django.db import migrations

# Imported scores of these metrics were compared only with ratings of the same name.
NEWLY_PAIRED = [
    "turn_faithfulness",
    "response_groundedness",
    "nv_response_groundedness",
    "noise_sensitivity",
    "noise_sensitivity_relevant",
]


def keep_pairings(apps: Apps, _: object) -> None:
    """Pairs each such pin with its own name, so that it enters no decision that was made already."""
    pins = apps.get_model("judging", "Pin").objects.filter(
        definition__family="external", definition__metric__in=NEWLY_PAIRED
    )
    for pin in pins:
        dataset_ids = pin.scores.order_by().values_list("dataset", flat=True).distinct()
        for dataset_id in list(dataset_ids):
            _keep_pairing(apps, dataset_id, pin)


def _keep_pairing(apps: Apps, dataset_id: int, pin: Any) -> None:
    metric = pin.definition["metric"]
    settings = apps.get_model("comparison", "PinSetting").objects
    setting, _ = settings.get_or_create(dataset_id=dataset_id, pin=pin)
    settings.filter(pk=setting.pk, paired_with="").update(paired_with=metric)
    kept = apps.get_model("snapshots", "KeptPinSetting").objects
    for snapshot in apps.get_model("snapshots", "Snapshot").objects.filter(dataset=dataset_id):
        unset = {"direction": "", "paired_with": "", "is_hidden": False}
        kept.get_or_create(snapshot=snapshot, record=setting.pk, defaults=unset)
    kept.filter(record=setting.pk, paired_with="").update(paired_with=metric)


class Migration(migrations.Migration):
    dependencies = [("comparison", "0004_signatures"), ("snapshots", "0001_initial")]
    operations = [migrations.RunPython(keep_pairings, migrations.RunPython.noop)]
