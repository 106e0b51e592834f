"""A pin's direction and pairing travel in the row format."""

import json

import pytest

from evalapp.comparison.loading.pin_settings import change_setting
from evalapp.comparison.models import PinSetting
from evalapp.judging.models import Pin
from labeling.errors import InputError
from tests.cast import dataset_of, import_bytes, import_rows, labelled, row
from tests.files.exported import export

pytestmark = pytest.mark.django_db
RISK = [{"name": "risk", "metric": "risk", "value": 0.2}]


@pytest.fixture
def exported():
    dataset = dataset_of(labelled(external_scores=RISK))
    change_setting(dataset, Pin.objects.get(), direction="lower", paired_with="faithfulness")
    return export(dataset)


def settings_in(name):
    settings = PinSetting.objects.filter(dataset__name=name)
    return list(settings.values_list("direction", "paired_with"))


def test_they_come_back_on_import(exported):
    assert json.loads(exported)["dataset_decisions"]["pin_settings"] == [
        {"pin": Pin.objects.get().digest, "direction": "lower", "paired_with": "faithfulness"}
    ]
    assert export(import_bytes(exported, "copy").dataset) == exported
    assert settings_in("copy") == [("lower", "faithfulness")]


def test_they_go_with_the_last_import_that_brought_them(exported, command):
    first = import_bytes(exported, "copy")
    import_bytes(exported + b"\n", "copy")
    command("undo-import", "copy", first.number)
    assert settings_in("copy") == [("lower", "faithfulness")]
    command("undo-import", "copy")
    assert (settings_in("copy"), len(settings_in("support"))) == ([], 1)


def test_neither_an_undo_nor_a_file_overrides_the_lead(exported, command):
    copy = import_bytes(exported, "copy").dataset
    change_setting(copy, Pin.objects.get(), direction="higher")
    command("undo-import", "copy")
    import_bytes(exported, "copy")
    command("undo-import", "copy")
    assert settings_in("copy") == [("higher", "faithfulness")]


def test_they_go_with_a_deleted_dataset(exported, command):
    import_bytes(exported, "copy")
    command("dataset", "delete", "copy", "--confirm", "copy")
    assert PinSetting.objects.get().dataset.name == "support"


def test_a_file_without_them_reads_and_a_wrong_direction_is_named():
    decisions = {"bad_answer": {"kind": "contradicted", "bar": None}, "calibrations": []}
    dataset = import_rows([row(dataset_decisions=decisions)]).dataset
    assert json.loads(export(dataset))["dataset_decisions"] == decisions
    sideways = {"pin_settings": [{"pin": "abc", "direction": "sideways"}]}
    with pytest.raises(InputError, match="direction"):
        import_rows([row(dataset_decisions=sideways)], "other")
