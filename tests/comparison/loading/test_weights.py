"""Sampled traces are weighted in every output, as they are in the trend."""

import pytest
from django.utils import timezone

from evalapp.comparison.analysis import caching
from evalapp.comparison.models import Cache
from evalapp.production.models import Trace
from labeling.datasets.models import Row
from tests.cast import Person, dataset_of, import_rows
from tests.comparison.rows import board_of, scored
from tests.files.exported import export, tables_of

pytestmark = pytest.mark.django_db

WEIGHTED = (10 * 0.2 + 100 * 1) / 110


@pytest.fixture
def dataset():
    """Ten poor traces were sampled for certain. Of 100 perfect ones, a tenth were drawn."""
    rows = [
        scored(n, None, {"tags": {"half": str(n % 2)}}, x=0.2 if n < 10 else 1) for n in range(20)
    ]
    dataset = dataset_of(*rows, *(scored(n, None) for n in range(20, 110)))
    Trace.objects.bulk_create(
        Trace(
            dataset=dataset,
            trace_id=str(n),
            row=row,
            started=timezone.now(),
            spans=1,
            chance=1 if n < 10 else 0.1,
            is_sampled=n < 20,
        )
        for n, row in enumerate(Row.objects.order_by("pk"))
    )
    return dataset


def test_every_output_has_the_weighted_mean(dataset, command, monkeypatch):
    report = command("report", "support", "--json")
    (pin,) = report["pins"]
    assert (pin["mean"], pin["figures"]["mean"]["value"]) == pytest.approx((WEIGHTED, WEIGHTED))
    of_trend = command("trend", "support", "--json")["all"]["pins"][pin["pin"]]["mean"]
    assert of_trend == pin["figures"]["mean"]
    halves = [part for part in report["oracles"][0]["slices"]["slices"] if part["by"] == "half"]
    assert [part["means"][0]["value"] for part in halves] == pytest.approx([WEIGHTED] * 2)
    sheets = tables_of(export(dataset, "xlsx"))[0]
    assert list(sheets["Pins"].values)[1][5] == pytest.approx(WEIGHTED)
    monkeypatch.setattr(caching, "SMALL", 0)
    Cache.objects.all().delete()  # The page would show the command's analysis.
    (sketched,) = Person("lead", dataset, "lead").get("compare/").context["sketch"]
    assert sketched.mean == pytest.approx(WEIGHTED)


def test_a_pin_that_has_scored_every_trace_needs_no_sample(dataset):
    import_rows([scored(n, None, x=0) for n in range(20, 110)])
    assert board_of(dataset).lines[0].figures.mean.value == pytest.approx((2 + 10) / 110)
