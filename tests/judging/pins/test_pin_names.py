"""A pin's name tells it from the others, and a pin is the same on another machine."""

import json
from importlib import import_module

import pytest
from django.apps import apps

from evalapp.gate import config
from evalapp.gate.gating import Gate
from evalapp.gate.requirements import resolve
from evalapp.gate.rules import parse_rule
from evalapp.judging.models import Judge, Pin, Run, Score
from evalapp.judging.pins.defining import choose, external_pin, judge_name_for, stored_pin
from evalapp.judging.pins.judge_form import add_judge, change_judge, set_retired
from evalapp.operations.schema import finish_marked_work
from tests.cast import Person, dataset_of, import_bytes, row
from tests.files.exported import export
from tests.judge import completion

RAGAS = "ragas.faithfulness"
CURES = {"refuses": ["json_object"], "strip_thinking": True, "ragas_max_tokens": 4096}


@pytest.fixture
def dataset(db):
    return dataset_of(row())


@pytest.fixture
def pin(dataset, judge):
    return lambda spec=RAGAS, **changes: choose(
        spec, change_judge("mock", **changes), dataset
    ).pin()


def names():
    return [pin.name for pin in Pin.objects.order_by("pk")]


def test_a_pin_leaves_the_name_of_a_judge_that_means_another_model(dataset, score):
    old = score(dataset, RAGAS, judge=change_judge("mock", model="small")).pins.get()
    score(dataset, RAGAS, judge=change_judge("mock", model="large"))
    assert names() == ["Ragas (model small)", "Ragas (mock)"]
    page = Person("lead", dataset, "lead").get("pins/").text
    assert (page.count("<bdi>model small</bdi>"), page.count("<bdi>mock</bdi>")) == (1, 1)
    assert judge_name_for(old) is None
    change_judge("mock", model="small")
    assert (names(), judge_name_for(old)) == (["Ragas (mock)", "Ragas (model large)"], "mock")


def test_namesakes_are_marked_with_what_differs(pin, django_assert_num_queries):
    plain = pin()
    pin(temperature=1)
    pin(temperature="", unwrap_fences=True)
    several = pin(temperature=2)
    stored_pin(plain.definition | {"framework_version": "9.0"}, RAGAS, "mock")
    with django_assert_num_queries(1):
        assert names() == [
            "Ragas (mock)",
            "Ragas (mock, temperature=1.0)",
            "Ragas (mock, unwrap_fences)",
            f"Ragas (mock, {several.short})",
            "Ragas (mock, version 9.0)",
        ]


def test_no_two_pins_have_one_name(pin, endpoint):
    for path in "abc":
        pin(base_url=f"{endpoint.root}/{path}")
    for ending in "abc":
        pin(f"deepeval.g_eval:criteria={'Be kind. ' * 9}{ending}")
    for metric in ("faithfulness", "answer_relevancy"):
        external_pin("theirs", metric)
    assert len(set(names())) == 8
    assert names()[-2:] == ["theirs", "theirs (answer relevancy)"]


def test_the_judge_for_a_pin_is_one_in_use_that_gives_just_that_pin(pin, endpoint, helpers):
    plain, helped = pin(), pin("ragas.answer_relevancy:embeddings=vectors")
    add_judge(name="alike", base_url=endpoint.url, model="mock")
    assert [judge_name_for(plain), judge_name_for(helped)] == ["mock", "mock"]
    change_judge("mock", temperature=1)
    change_judge("vectors", model="other")
    assert [judge_name_for(plain), judge_name_for(helped)] == ["alike", None]
    set_retired("alike", retired=True)
    assert [judge_name_for(plain), judge_name_for(external_pin("x", "faithfulness"))] == [
        None,
        None,
    ]


def test_an_upgrade_names_stored_pins_and_finds_judges_that_think(dataset, pin, judge):
    pin()
    pin(model="large")
    pin(temperature=1)
    Pin.objects.update(judge_changed=False, mark="")
    check = {"request": {"model": "large"}, "reply": completion("<think>Easy.</think>{}")}
    Run.objects.create(dataset=dataset, judge=judge, concurrency=1, checks=[check])
    add_judge(name="plain", base_url=judge.base_url, model="large")
    migration = import_module("evalapp.judging.migrations.0003_names_and_thinking")
    migration.mark_pins_as_unnamed(apps, None)
    finish_marked_work()
    migration.mark_judges_that_think(apps, None)
    assert names() == ["Ragas (model mock)", "Ragas (mock)", "Ragas (mock, temperature=1.0)"]
    assert Judge.objects.get(strip_thinking=True) == judge


def test_a_gate_file_without_a_limit_keeps_ragass_own(db, tmp_path):
    """As the first release wrote them."""
    judge = {"name": "ci", "kind": "endpoint", "base_url": "http://localhost/v1", "model": "m"}
    gate = {"judge": "ci", "judges": [judge], "requirements": [{"rule": f"{RAGAS}>=0.5"}]}
    (path := tmp_path / "gate.json").write_text(json.dumps({"evalapp_gate": 1} | gate))
    definition = config.load(path, None, None).requirements[0].pin.definition
    assert definition["sampling"] == {"temperature": 0.01, "top_p": 0.1, "max_tokens": 1024}
    assert definition["judge"] == {"kind": "endpoint", "endpoint": judge["base_url"], "model": "m"}
    assert definition["reply_format"] == "json_object"


def test_a_gate_file_carries_every_cure_to_a_fresh_machine(judge, tmp_path):
    saved = resolve(parse_rule(f"{RAGAS}>=0.5"), change_judge("mock", **CURES), None)
    (path := tmp_path / "gate.json").write_text(config.as_text(Gate([saved])))
    Judge.objects.all().delete()
    assert config.load(path, None, None).requirements[0].pin.digest == saved.pin.digest


def test_the_row_format_carries_every_cure(dataset, score, endpoint):
    endpoint.behave = lambda _, reply, __: completion(f"<think>Hm.</think>{json.dumps(reply)}")
    score(dataset, RAGAS, judge=change_judge("mock", **CURES))
    import_bytes(export(dataset), "copy")
    original, copy = Score.objects.values_list("pin", "transcript__exchanges")
    assert copy == original
