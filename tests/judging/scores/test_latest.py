"""A provider's failure never displaces what a judge has said of the same text."""

import csv
import io

import pytest

from evalapp.judging.models import Score, Transcript
from evalapp.judging.scores.latest import with_latest_flag
from tests.api.program import Program
from tests.cast import dataset_of, import_rows, labelled, row
from tests.comparison.rows import RAGAS, board_of, scored
from tests.files.exported import export, tables_of
from tests.judge import PROSE, agree, completion, error
from tests.judging.paths import HYBRID, whole_row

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


TOO_LARGE = error("rate_limit_exceeded", "Request too large on tokens per min (TPM): Limit 6000.")


@pytest.mark.usefixtures("helpers")
@pytest.mark.parametrize(
    ("spec", "step", "answer", "outcome"),
    [
        (RAGAS, "verdicts", (429, TOO_LARGE), "context_too_long"),
        (HYBRID[0], "system_one", (503, "Down"), "mode_fallback"),
    ],
)
def test_a_lower_limit_or_a_helpers_outage_keeps_the_score(
    command, score, endpoint, spec, step, answer, outcome
):
    score(dataset := dataset_of(whole_row()), spec)
    endpoint.fail_at(step, *answer)
    score(dataset, spec, fresh=True)
    assert Score.objects.latest("pk").outcome == outcome
    assert outcomes(command) == [{"scored": 1}]


def test_a_failure_that_was_stored_without_words_shows_its_meaning(score, endpoint):
    endpoint.always(completion(PROSE))
    score(dataset := dataset_of(row()), RAGAS)
    Transcript.objects.update(error="")
    meaning = "The judge's reply was not JSON of the shape asked for."
    lead = Program("lead", dataset, "lead")
    assert lead.get(f"scores/{Score.objects.get().pk}")["error"] == meaning
    assert tables_of(export(dataset, "xlsx"))[1]["Failures"][0]["error"] == meaning
