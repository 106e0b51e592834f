"""A provider's failure never displaces what a judge has said of the same text."""

import csv
import io

import pytest

from evalapp.judging.latest import with_latest_flag
from evalapp.judging.models import Score
from tests.cast import dataset_of, import_rows, labelled, row
from tests.comparison.rows import RAGAS, board_of, scored
from tests.files.exported import export
from tests.judge import PROSE, agree, completion, error

pytestmark = pytest.mark.django_db


def outcomes(command):
    return [pin["outcomes"] for pin in command("report", "support", "--json")["pins"]]


@pytest.mark.parametrize("status", [500, 429])
def test_a_repeat_during_an_outage_keeps_the_scores(command, score, endpoint, status):
    score(dataset := dataset_of(labelled("q1"), labelled("q2")), RAGAS, gold=True)
    endpoint.always(status, error("down"))
    command("controls", "support", "--repeat")
    score(dataset, RAGAS, gold=True, fresh=True)
    assert Score.objects.exclude(outcome="scored").count() == 6
    assert outcomes(command) == [{"scored": 2}]
    figures = board_of(dataset).lines[0].figures
    assert (figures.noise, figures.claims.kappa.n) == (None, 8)
    counting = with_latest_flag(Score.objects.all()).filter(latest=True)
    assert list(counting.values_list("outcome", flat=True)) == ["scored"] * 4
    _, *lines = csv.reader(io.StringIO(export(dataset, "csv").decode("utf-8-sig")))
    assert [line[-1] for line in lines] == ["0.5", "0.5"]
    endpoint.behave = agree
    score(dataset, RAGAS)
    assert Score.objects.count() == 10


def test_the_judges_own_failure_does_displace_a_score(command, score, endpoint):
    score(dataset := dataset_of(row()), RAGAS)
    endpoint.always(completion(PROSE))
    score(dataset, RAGAS, fresh=True)
    endpoint.always(500, error("down"))
    score(dataset, RAGAS, fresh=True)
    assert outcomes(command) == [{"invalid_json": 1}]


def test_a_score_of_an_older_reference_does_not_stand_in(command, score, endpoint):
    score(dataset := dataset_of(row(reference="Twelve.")), "ragas.context_recall")
    import_rows([row(reference="Twenty.")])
    endpoint.always(500, error("down"))
    score(dataset, "ragas.context_recall")
    assert outcomes(command) == [{"provider_error": 1}]


def test_a_nan_in_a_newer_file_counts(command):
    dataset_of(scored("q1", None, x=1))
    import_rows([scored("q1", None, x=None)])
    assert outcomes(command) == [{"unknown": 1}]
