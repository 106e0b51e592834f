"""The figures of a trend, by hand."""

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from scipy import stats

from evalapp.judging.metrics.specs import METRICS
from evalapp.judging.pins.prompts import save_prompts
from evalapp.production.models import Trace
from evalapp.stats.weighted import weighted_mean
from labeling.annotation.models import Exposure
from labeling.datasets.models import Row
from tests.cast import Person
from tests.comparison.rows import RAGAS
from tests.judge import PROSE, agree, completion
from tests.production.traffic import BAD, GOOD, send, work

pytestmark = pytest.mark.usefixtures("judge")
EVERY_TRACE = ["sampling", "shop", "--judge", "mock", "--metric", RAGAS, "--rate", "1"]


def cell(group):
    (only,) = group["pins"].values()
    return only


def means(groups):
    return {group["name"]: cell(group)["mean"]["value"] for group in groups}


def test_a_weighted_mean_by_hand():
    found = weighted_mean(np.array([1, 0.5, np.nan, 0]), np.array([1, 2, 50, 5.0]))
    assert (found.value, found.n, found.interval) == (0.25, 3, None)


def test_with_equal_weights_the_interval_is_about_students():
    values = np.random.default_rng(0).beta(5, 2, 2000)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert weighted_mean(values, np.full(2000, 10.0)).interval == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("traces", "perfect"), [(200, 0.9), (1000, 0.6), (5000, 0.9)])
def test_the_interval_holds_the_mean_of_all_traces(traces, perfect):
    """The first 30 are taken for certain, and are far worse than the rest."""
    random = np.random.default_rng(traces)
    scores = np.where(random.random(traces) < perfect, 1, random.integers(4, size=traces) / 4)
    scores[:30] = 0
    chance = np.where(np.arange(traces) < 30, 1, 0.1)
    drawn = (random.random(traces) < chance for _ in range(600))
    intervals = (weighted_mean(scores[mask], 1 / chance[mask]).interval for mask in drawn)
    assert np.mean([low <= scores.mean() <= high for low, high in intervals]) > 0.93


def test_each_trace_counts_by_its_chance(application, command):
    send(application, [1, 2], answer=BAD, topic="limits")
    send(application, [3, 4], question="The same?", topic="plans")
    send(application, [5], day=2, version="v2", answer=f"{GOOD} {BAD}", topic="plans")
    send(application, [6], day=2, version="v2")
    command(*EVERY_TRACE)
    work()
    Trace.objects.filter(row__question="The same?").update(chance=0.25)
    Trace.objects.filter(row__question="Question 6?").update(is_sampled=False)
    found = command("trend", "shop", "--json")
    assert (found["since"], found["until"]) == ("2026-01-01", "2026-01-03")
    assert means([found["all"]]) == {"All": pytest.approx((0 + 0 + 4 + 4 + 0.5) / 11)}
    assert means(found["periods"]) == {"2026-01-01": 0.8, "2026-01-03": 0.5}
    assert means(found["rag_versions"]) == {"v1": 0.8, "v2": 0.5}
    assert means(found["slices"][:2]) == {
        "topic: limits": 0,
        "topic: plans": pytest.approx(8.5 / 9),
    }
    assert [(period["sampled"], period["traces"]) for period in found["periods"]] == [
        (4, 4),
        (1, 2),
    ]
    # Two calls a row at 0.0004 each, and the text that came twice is paid once.
    assert [cell(period)["cost"] for period in found["periods"]] == pytest.approx([0.0024, 0.0008])
    narrowed = command(
        "trend", "shop", "--slice", "tag:topic=plans", "--rag-version", "v1", "--json"
    )
    assert (narrowed["all"]["sampled"], means([narrowed["all"]])) == (2, {"All": 1})


def test_a_failed_judge_is_counted_and_is_no_zero(application, command, endpoint):
    endpoint.behave = lambda *asked: completion(PROSE) if "Oh." in str(asked) else agree(*asked)
    send(application, [1, 2, 3])
    send(application, [4], answer="Oh.")
    command(*EVERY_TRACE)
    work()
    found = command("trend", "shop", "--json")
    assert (cell(found["all"])["mean"]["value"], cell(found["all"])["failed"]["value"]) == (1, 0.25)
    assert found["pins"][0]["failures"] == {"invalid_json": 1}


@pytest.mark.parametrize(
    ("answer", "finding"),
    [(BAD, "RAG version v2 is below RAG version v1"), ("I don't know.", "v2 answers 0% of")],
)
def test_a_worse_version_is_named(application, command, answer, finding):
    send(application, range(1, 9))
    send(application, range(9, 17), version="v2", answer=answer)
    command(*EVERY_TRACE)
    work()
    assert finding in command("trend", "shop")


def test_agreement_with_recent_labels_stands_beside_that_with_earlier_ones(application, command):
    ann = Person("ann", send(application, range(1, 7)))
    command(*EVERY_TRACE, "--label-share", "1")
    for numbers, verdict in ((range(7, 13), "supported"), ([], "unsupported")):
        work()
        for _ in range(6):
            ann.label([verdict])
        if numbers:
            send(application, numbers, day=40)
    found = command("trend", "shop", "--json")
    biases = [found["pins"][0][name]["bias"] for name in ("vs_earlier_oracle", "vs_oracle")]
    assert [(bias["value"], bias["n"]) for bias in biases] == [(0, 6), (1, 6)]
    assert "has moved by +1.00" in found["findings"][0]


def test_labelled_rows_that_a_prompt_quotes_are_counted(application, command):
    dataset = send(application, range(1, 3))
    save_prompts(dataset, METRICS[RAGAS], {"verdicts": f"Judge them, as in: {GOOD}"}, "lead")
    sampling = ["sampling", "shop", "--judge", "mock", "--metric", f"{RAGAS}:prompts=1"]
    command(*sampling, "--rate", "1", "--label-share", "1")
    work()
    Person("ann", dataset).label(["supported"])
    found = command("trend", "shop", "--json")
    assert found["pins"][0]["vs_oracle"]["bias"]["n"] == 0
    assert "quote 1 labelled row." in found["findings"][0]


def test_rows_are_listed_only_on_request_and_are_then_no_longer_blind(application, command):
    send(application, range(1, 13))
    lead = Person("lead", send(application, [13], answer=BAD, question="<b>Worst</b>?"), "lead")
    command(*EVERY_TRACE)
    work()
    pin = lead.get("production/").context["pins"][0]["pin"].short
    assert not Exposure.objects.exists()
    page = lead.get("production/", pin=pin)
    assert page.context["listed"]["rows"][0][:2] == (Row.objects.get(answer=BAD), 0)
    assert ("&lt;b&gt;Worst" in page.text, Exposure.objects.count()) == (True, 10)


@pytest.mark.parametrize(
    "query",
    [{"since": "soon"}, {"since": "2020-02-01", "until": "2026-01-01"}, {"until": "9999-12-31"}],
)
def test_days_that_make_no_window_are_refused(application, query):
    lead = Person("lead", send(application, [1]), "lead")
    page = lead.get("production/", **query)
    assert (page.status_code, page.context["trend"].overall.sampled) == (400, 1)
    assert "The latest days are shown instead" in page.text


def test_reversed_days_are_put_in_order(application, command):
    lead = Person("lead", send(application, [1]), "lead")
    page = lead.get("production/", since="2026-02-01", until="2026-01-01")
    assert (page.status_code, page.context["trend"].overall.sampled) == (200, 1)
    trend = command("trend", "shop", "--since", "2026-02-01", "--until", "2026-01-01", "--json")
    assert (trend["since"], trend["until"]) == ("2026-01-01", "2026-02-01")


def test_the_queries_do_not_grow_with_the_traces(application, command):
    lead, counts = Person("lead", send(application, [1]), "lead"), []
    command(*EVERY_TRACE)
    for numbers in ([2], range(3, 20)):
        send(application, numbers)
        work()
        with CaptureQueriesContext(connection) as queries:
            lead.get("production/")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_trend_follows_a_leads_phrases_that_decline(application, command):
    send(application, [1, 2, 3])
    send(application, [4], answer="Jeg vet ikke.")
    command(*EVERY_TRACE)
    work()
    assert command("trend", "shop", "--json")["all"]["answered"]["value"] == 1
    command("declines", "shop", "--add", "jeg vet ikke")
    assert command("trend", "shop", "--json")["all"]["answered"]["value"] == 0.75
