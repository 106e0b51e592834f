"""The OpenAPI document against what the API does. FUZZ_EXAMPLES=500 makes a long search."""

import json
import os

import jsonschema_rs
import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.db import connection
from hypothesis import HealthCheck, Phase, given, settings
from ninja.openapi.schema import OpenAPISchema
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from evalapp.api.routes.data.rows import StoredRow
from evalapp.api.urls import api
from labeling.annotation.exchange.records import LabelledRow
from tests.api.program import ROOT, Program
from tests.api.test_access import NEEDS, SECRETS, try_all
from tests.cast import configure, labelled

FEW_EXAMPLES = 6
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", FEW_EXAMPLES))
# The row format is lenient on purpose, as in a file: 17 is an id, and null is the same as absent.
LENIENT = ("add_rows", "submit_labels", "change_settings")
CONFORMANCE = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def operations(db, monkeypatch):
    # It would close the connection that holds the test's transaction.
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    schema = schemathesis.openapi.from_wsgi(f"{ROOT}/openapi.json", get_wsgi_application())
    found = (result.ok() for result in schema.get_all_operations())
    return {operation.definition.raw["operationId"]: operation for operation in found}


def test_no_two_shapes_share_a_name(monkeypatch):
    """Ninja would keep the later one, and say nothing."""
    seen = []
    monkeypatch.setattr(OpenAPISchema, "add_schema_definitions", lambda _, new: seen.append(new))
    api.get_openapi_schema()
    shapes = {}
    for name, shape in (pair for definitions in seen for pair in definitions.items()):
        keys = list(shape.get("properties") or shape["enum"])
        assert shapes.setdefault(name, keys) == keys, name
    assert "StoredRow" in shapes


def test_a_stored_row_is_documented_with_every_key_of_the_row_format():
    assert set(LabelledRow.model_fields) - set(StoredRow.model_fields) == {"dataset_settings"}


def test_a_full_reply_of_each_operation_is_as_documented(world, operations, score):
    lead = Program("lead", world.dataset, "lead")
    lead.label()
    lead.post("rows", {"rows": [labelled(key, rag_version="v2", reference="No.") for key in "ab"]})
    score(configure(world.dataset, labels_per_row=1), "deepeval.faithfulness", gold=True)
    document = json.loads(json.dumps(api.get_openapi_schema()))
    replies = try_all(lead, world, [name for name in NEEDS if not name.startswith("export_")])
    for name, reply in replies.items():
        documented = operations[name].definition.raw["responses"][str(reply.status_code)]
        if reply.content:
            shape = documented["content"]["application/json"]["schema"]
            jsonschema_rs.validate(shape | {"components": document["components"]}, reply.json())


@pytest.mark.parametrize("role", ["annotator", "lead"])
def test_schemathesis_finds_no_fault(world, operations, role):
    program = Program("fuzzer", world.dataset, role)
    program.take()
    for name, who in NEEDS.items():
        if role == "lead" or who == "any role":
            for mode in GenerationMode:
                fuzz(operations[name], mode, program, world.ids, is_strict=name not in LENIENT)


def fuzz(operation, mode, program, ids, is_strict):
    if mode == GenerationMode.NEGATIVE and not (operation.query or operation.body):
        return
    # A made-up id would end nearly every case at a 404.
    path = {parameter.name: ids[parameter.name] for parameter in operation.path_parameters}
    headers = {"Authorization": f"Bearer {program.token}"}

    @settings(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(operation.as_strategy(mode, path_parameters=path, headers=headers))
    def send(case):
        reply = case.call_and_validate(
            checks=CONFORMANCE + [checks.negative_data_rejection] * is_strict
        )
        if not program.user.is_lead:
            assert not [secret for secret in SECRETS if secret in reply.text]

    send()
