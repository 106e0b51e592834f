"""Spans wait, and a quiet trace becomes a row."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evalapp.files.imports.undoing import imports_of, undo
from evalapp.masking import patterns
from evalapp.masking.models import Policy
from evalapp.masking.sealing import Seal
from evalapp.production import receiving
from evalapp.production.chores import finish_quiet_traces
from evalapp.production.models import Feed, Trace, WaitingSpan
from evalapp.production.spans import building
from labeling.datasets.models import Dataset, Row
from tests.cast import CHUNKS, Person
from tests.production.spans import ANSWER, QUESTION, Application, model, rag, span, wait


def shop():
    return Dataset.objects.get(name="shop")


def unsealed_spans():
    return str([Seal().open(stored.span) for stored in WaitingSpan.objects.all()])


def test_spans_out_of_order_and_twice_make_one_row_once_the_trace_is_quiet(application):
    found, written, root = rag(metadata={"topic": "limits"})
    application.send([root, written], {"service.name": "shop", "service.version": "v3"})
    wait(29)
    application.send([found, written])
    wait(29)
    assert not Row.objects.exists()
    wait(1)
    row, trace = Row.objects.of(shop()).get(), Trace.objects.get()
    assert (row.question, row.contexts, row.answer) == (QUESTION, CHUNKS, ANSWER)
    assert (row.rag_version, row.tags) == ("v3", {"topic": "limits"})
    assert (trace.row, trace.reason, trace.spans) == (row, "", 3)
    assert (trace.trace_id, trace.span_id) == ("0" * 31 + "1", "000000000000000b")
    assert trace.started == datetime(2026, 1, 1, 12, tzinfo=UTC)
    assert (Feed.objects.get().repeated_spans, WaitingSpan.objects.count()) == (1, 0)
    assert Person("ann", shop()).sheet()["question"] == QUESTION


def test_a_late_span_is_counted_and_changes_nothing(application):
    application.send(rag())
    wait()
    assert application.send([model(14, 11, "Another answer.")]) == {}
    wait()
    assert (Trace.objects.get().late_spans, Feed.objects.get().late_spans) == (1, 1)
    assert Row.objects.get().answer == ANSWER


def test_traces_with_the_same_text_share_a_row(application):
    application.send(rag(1) + rag(2) + rag(3, "And on Pluss?"))
    wait()
    application.send(rag(4))
    wait()
    assert [row.traces.count() for row in Row.objects.order_by("pk")] == [3, 1]


def test_months_of_traces_are_one_import_and_cost_no_more_queries(application):
    queries = []
    for number in range(1, 6):
        with CaptureQueriesContext(connection) as made:
            application.send([sent for n in range(number) for sent in rag(9 * number + n, f"{n}?")])
            wait()
        queries.append(len(made))
    assert len(set(queries[1:])) == 1
    assert [(listed.of.file_name, listed.added) for listed in imports_of(shop())] == [("Traces", 5)]


def test_traces_go_on_after_their_import_was_undone(application):
    application.send(rag(1))
    wait()
    undo(shop().imports.get(), force=True)
    application.send(rag(2))
    wait()
    assert Trace.objects.get().row == Row.objects.of(shop()).get()


def test_a_trace_without_a_row_is_forgotten_after_30_days(application):
    application.send([*rag(1), span(1, "", trace=2), span(1, "", trace=3)])
    wait()
    old = Trace.objects.exclude(trace_id__endswith="3")
    old.update(finished=timezone.now() - timedelta(days=31))
    application.send(rag(4))
    wait()
    assert sorted(int(trace.trace_id) for trace in Trace.objects.all()) == [1, 3, 4]


def test_a_trace_with_too_many_spans_makes_no_row(application, monkeypatch):
    for module in (receiving, building):
        monkeypatch.setattr(module, "MAX_SPANS_IN_TRACE", 3)
    reply = application.send(rag(1) + [model(n, 11) for n in range(20, 23)] + rag(3))
    wait()
    assert reply["partialSuccess"]["rejectedSpans"] == "2"
    assert [trace.reason for trace in Trace.objects.order_by("trace_id")] == ["too_large", ""]
    assert Feed.objects.get().excess_spans == 2


def test_text_that_a_database_refuses_or_that_is_too_long_holds_nothing_up(application):
    application.send(rag(1, {"question": "a\0b \ud800"}) + rag(2, chunks=["word " * 200_001]))
    wait()
    assert Row.objects.get().question == "a\ufffdb \ufffd"
    assert Trace.objects.get(row=None).reason == "too_large"


def test_only_masked_text_that_a_row_needs_waits(application):
    prompt = {
        "llm.input_messages.0.message.role": "system",
        "llm.invocation_parameters": "needless",
    }
    prompt["llm.input_messages.0.message.content"] = "needless"
    application.send(
        [
            *rag(
                question='{"question": "Mail ann\\u0040example.com?", "debug": "needless"}',
                metadata={"owner": "ann@example.com", "session_id": "needless", "plan": "Basis"},
                name="ask for ann@example.com",
            ),
            span(20, "TOOL", 11, input='{"raw": "{\\"to\\": \\"ann\\\\u0040example.com\\"}"}'),
            model(21, 11, **prompt),
            span(22, "", 11, name="GET /needless", **{"user.email": "needless"}),
        ],
        {"service.name": "shop", "service.version": "ann@example.com"},
    )
    waiting = unsealed_spans()
    assert "EMAIL_" in waiting and "example.com" not in waiting and "needless" not in waiting
    wait()
    row = Row.objects.get()
    placeholder = row.question.removeprefix("Mail ").removesuffix("?")
    assert row.unscored_context[0]["arguments"] == f'{{"raw": "{{\\"to\\": \\"{placeholder}\\"}}"}}'
    assert (row.tags, Trace.objects.get().name) == ({"plan": "Basis"}, f"ask for {placeholder}")


def test_a_number_that_one_span_gives_away_is_masked_in_those_of_other_requests(application):
    found, *others = rag(question="My phone is 55501234.", chunks=["55501234 is on Basis."])
    application.send([found]), application.send(others)
    assert "55501234" not in str(list(WaitingSpan.objects.values()))
    wait()
    row = Row.objects.get()
    assert row.contexts == [row.question.split()[-1].rstrip(".") + " is on Basis."]
    assert "5550" not in row.question


def test_a_number_is_masked_though_the_span_that_gives_it_away_is_not_in_the_row(application):
    application.send(rag(question="Is 55501234 on Basis?", name="ask 55501234"))
    application.send([span(20, "CHAIN", 11, input="My phone is 55501234.")])
    wait()
    assert Row.objects.get().question.startswith("Is [PHONE_")
    assert Trace.objects.get().name.startswith("ask [PHONE_")


def test_a_worker_with_another_secret_key_leaves_the_spans_to_others(application, settings):
    application.send(rag())
    servers_key, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    wait()
    assert (Trace.objects.count(), WaitingSpan.objects.count()) == (0, 3)
    settings.SECRET_KEY = servers_key
    wait()
    assert Row.objects.get().question == QUESTION


def test_a_lead_may_turn_masking_off(application):
    Policy.objects.create(
        dataset=receiving.get_or_make_dataset(application.user, "shop"), masks_traces=False
    )
    application.send(rag(question="ann@example.com?"))
    wait()
    assert Row.objects.get().question == "ann@example.com?"


def test_a_pattern_that_never_ends_costs_its_trace_and_stores_no_text(application, monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.1)
    dataset = receiving.get_or_make_dataset(application.user, "shop")
    Policy.objects.create(dataset=dataset, patterns="SLOW=(a|aa)+$")
    application.send(rag(1, "a" * 80 + "! ann@example.com") + rag(2))
    assert "example.com" not in unsealed_spans()
    wait()
    assert [trace.reason for trace in Trace.objects.order_by("trace_id")] == ["not_masked", ""]


@pytest.mark.django_db(transaction=True)
def test_workers_that_do_the_chore_at_once_count_nothing_twice(settings):
    Application().send([sent for n in range(1, 151) for sent in rag(n, f"Question {n % 50}?")])
    settings.TRACE_QUIET, failures = 0, []

    def work():
        try:
            finish_quiet_traces()
        except Exception as error:
            failures.append(error)
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(3)]
    [worker.start() for worker in workers], [worker.join() for worker in workers]
    feed = Feed.objects.get()
    assert (failures, feed.rows, feed.late_spans) == ([], 50, 0)
    assert (Trace.objects.count(), Row.objects.count(), WaitingSpan.objects.count()) == (150, 50, 0)


def test_a_pattern_that_matches_any_word_leaves_the_shape_of_a_row_alone(application):
    dataset = receiving.get_or_make_dataset(application.user, "shop")
    Policy.objects.create(dataset=dataset, patterns="WORD=[a-z_]+")
    application.send([*rag(question="why"), span(20, "TOOL", 11)])
    wait()
    row = Row.objects.get()
    assert (row.question[:6], row.unscored_context[0]["role"]) == ("[WORD_", "tool")


def test_spans_wait_while_their_dataset_is_archived(application, command):
    application.send(rag())
    application.send(rag(), {"service.name": "other"})
    command("dataset", "archive", "shop")
    wait()
    assert [row.dataset.name for row in Row.objects.all()] == ["other"]
    command("dataset", "reopen", "shop")
    wait()
    assert Row.objects.of(shop()).count() == 1


def test_a_dataset_whose_name_looks_personal_is_found_by_that_name(application, command):
    dataset = Dataset.objects.create(name="account 20260101")
    dataset.members.add(application.user)
    command("masking", dataset.name, "--pattern", "PLAN=Basis")
    application.send(rag(question="Is Basis good?"), {"service.name": dataset.name})
    wait()
    assert list(Dataset.objects.all()) == [dataset]
    assert Row.objects.of(dataset).get().question.startswith("Is [PLAN_")
