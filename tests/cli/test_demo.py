from evalapp.demo.sample import load_demo
from evalapp.judging.models import Run, Score
from evalapp.judging.runs.worker import look_for_work
from labeling.accounts.models import User
from labeling.annotation.models import Label, RowState


def test_the_demo_is_model_labelled_and_loading_it_again_adds_nothing(db, client):
    first = load_demo()
    labels = Label.objects.count()
    second = load_demo()
    assert (RowState.objects.count(), RowState.objects.filter(stage="waiting").count()) == (60, 15)
    assert (Run.objects.count(), Label.objects.count()) == (3, labels)
    assert set(Label.objects.values_list("source", flat=True)) == {"model"}
    assert not User.objects.get().has_usable_password()
    assert client.get(first).status_code == 410
    assert "model-labelled" in client.get(second, follow=True).text


def test_the_recordings_replay_through_the_real_frameworks(judge):
    load_demo()
    Run.objects.filter(judge__name="local").update(state="stopped")
    look_for_work()
    assert Score.objects.count() == 8
    assert set(Score.objects.values_list("outcome", flat=True)) == {"invalid_json", "truncated"}
    nan = Score.objects.get(row__key="limit-and-support", returned="nan")
    assert (nan.pin.spec, nan.pin.judge) == (
        "ragas-legacy.faithfulness",
        "recording of SmolLM2-135M",
    )
    assert [exchange["status"] for exchange in nan.transcript.exchanges] == [200] * 4
