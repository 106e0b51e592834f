"""Taking, listing, comparing and deleting snapshots, and what a snapshot then refuses."""

import pytest
from django.apps import apps

from evalapp.comparison.models import Calibration
from evalapp.comparison.trials.control_rows import get_or_make_controls
from evalapp.files.imports.erasing import delete_rows
from evalapp.judging.models import Run
from evalapp.snapshots.models import KeptRow, Snapshot
from evalapp.snapshots.reading import as_of
from evalapp.snapshots.tables import TABLES
from labeling.annotation.leading import actions
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError
from tests.cast import Person, dataset_of, import_rows, ledger, row, start
from tests.comparison.rows import RAGAS, scored


@pytest.fixture
def dataset(command):
    dataset = dataset_of(scored(1, 1, x=0.9), scored(2, 0.5, x=0.4), scored(3, None, x=0.7))
    printed = command("snapshot", "add", "support", "first")
    assert printed == "Took the snapshot first, of 3 rows, 8 labels and 3 scores.\n"
    return dataset


def test_a_diff_counts_what_was_added_and_lists_what_changed(dataset, command):
    lead = Person("lead", dataset, "lead").user
    import_rows([scored(2, 0.75, {"tags": {"lang": "en"}}, x=0.5), scored(4, 0)])
    actions.correct_reference(dataset, lead, [ledger(dataset, "1").row.pk], "It is 12.")
    actions.exclude(dataset, lead, [ledger(dataset, "3").row.pk], "Broken.")
    command("pin", "support", "external.x", "--better", "lower")
    to_today = command("snapshot", "diff", "support", "first", "--json")
    command("snapshot", "add", "support", "second")
    diff = command("snapshot", "diff", "support", "first", "second", "--json")

    assert {kind: n for kind, n in diff["added"].items() if n} == {
        "rows": 1,
        "labels": 5,
        "scores": 1,
    }
    assert [(row["id"], row["changed"]) for row in diff["rows"]] == [
        ("1", ["reference"]),
        ("2", ["oracle", "tags"]),
        ("3", ["exclusion"]),
    ]
    assert diff["rows"][1]["oracles"] == {"faithfulness": {"before": 0.5, "after": 0.75}}
    [setting] = diff["settings"]
    assert (setting["before"], setting["after"]) == ("the default", "a lower score is better")
    assert [key for key in diff if diff[key] != to_today[key]] == ["after", "summary"]
    assert "faithfulness: 0.50 to 0.75; other tags" in command(
        "snapshot", "diff", "support", "first"
    )
    assert "1 row fewer" in command("snapshot", "diff", "support", "second", "first")
    listed = command("snapshot", "list", "support", "--json")["snapshots"]
    assert [(one["name"], one["rows"]) for one in listed] == [("first", 3), ("second", 4)]


def test_a_name_can_be_taken_again_only_while_nothing_has_changed(dataset, command):
    Person("ann", dataset).sheet()  # Opening a row changes nothing that counts.
    assert "was taken already" in command("snapshot", "add", "support", " first ")
    command("bad-answer", "support", "contradicted")
    assert "Choose another name" in command("snapshot", "add", "support", "first", code=2)
    assert Snapshot.objects.count() == 1


@pytest.mark.parametrize("name", [" ", "two\nlines", "x" * 201])
def test_a_name_is_one_short_line(dataset, command, name):
    assert "one line" in command("snapshot", "add", "support", name, code=2)


def test_an_unknown_name_is_answered_with_the_known_ones(dataset, command):
    printed = command("report", "support", "--snapshot", "last", code=2)
    assert "has no snapshot 'last'. It has: first." in printed


def test_no_snapshot_is_taken_of_work_that_is_half_done(dataset, command):
    RowState.objects.update(is_stale=True)
    assert "change of settings" in command("snapshot", "add", "support", "second", code=2)
    dataset.imports.create(file_name="more.csv")
    assert "more.csv, is being stored" in command("snapshot", "add", "support", "second", code=2)


def test_only_an_import_that_came_after_every_snapshot_can_be_undone(dataset, command):
    import_rows([scored(1, 1, y=0.2)])  # It adds no row, only a score.
    command("snapshot", "add", "support", "second")
    import_rows([row("new")])
    command("undo-import", "support")
    assert "snapshot 'second' rests" in command("undo-import", "support", "--force", code=2)
    first = dataset.imports.earliest("pk").pk
    assert "'first', 'second' rest" in command("undo-import", "support", first, code=2)

    command("snapshot", "delete", "support", "second")
    command("undo-import", "support")
    assert len(command("report", "support", "--snapshot", "first", "--json")["pins"]) == 1


def test_an_archived_dataset_keeps_its_snapshots_and_a_deleted_one_takes_them(dataset, command):
    get_or_make_controls(dataset, [ledger(dataset, "1").row.pk])
    command("snapshot", "add", "support", "second")
    controls = dataset.derived.get().name
    assert "'second' rests" in command("dataset", "delete", controls, "--confirm", controls, code=2)

    command("dataset", "archive", "support")
    assert command("report", "support", "--snapshot", "first", "--json")["rows"] == 3
    assert "is archived" in command("snapshot", "add", "support", "third", code=2)
    delete_rows([ledger(dataset, "3").row.pk])  # as a deletion does before it is cut short
    assert "partly deleted" in command("report", "support", "--snapshot", "first", code=2)
    command("dataset", "delete", "support", "--confirm", "support")
    assert not (Dataset.objects.exists() or Snapshot.objects.exists() or KeptRow.objects.exists())


def test_nothing_can_be_changed_while_a_snapshot_is_read(dataset):
    with pytest.raises(InputError, match="never changes"), as_of(dataset, "first"):
        Row.objects.update(tags={"lang": "en"})


def test_a_run_that_was_unfinished_stays_a_warning(dataset, command, judge):
    run = start(dataset, judge, RAGAS)
    command("snapshot", "add", "support", "second")
    Run.objects.update(state=Run.State.FINISHED)
    [warning] = command("report", "support", "--snapshot", "second", "--json")["warnings"]
    assert warning.startswith(f"Run {run.pk} was not finished when the snapshot was taken")


def test_a_threshold_from_a_snapshot_is_saved_only_if_todays_labels_agree(command):
    def rows(bad_oracle):
        return [scored(n, bad_oracle if n % 2 else 1, x=0.2 if n % 2 else 0.9) for n in range(40)]

    dataset_of(*rows(0.5))
    command("snapshot", "add", "support", "first")
    import_rows([scored("later", 0, x=1)])
    calibrate = ("calibrate", "support", "--pin", "external.x", "--snapshot", "first", "--save")
    saved = command(*calibrate, "--bad-passed", "50%", "--json")["saved"]
    assert 0.2 < saved["threshold"] <= 0.9
    assert saved["figures"]["snapshot"] == "first"
    assert command("report", "support", "--json")["pins"][0]["calibration"] == saved
    then = command("report", "support", "--snapshot", "first", "--json")
    assert then["pins"][0]["calibration"] is None

    import_rows(rows(1))  # No answer that chose the threshold is bad any more.
    assert "Nothing was saved" in command(*calibrate, "--bad-passed", "60%", code=2)
    assert Calibration.objects.count() == 1


@pytest.mark.embedded_only
def test_a_snapshot_copies_no_text_of_a_row_a_claim_or_a_label(command):
    dataset_of(scored(1, 1, {"reference": "The limit is 12."}, x=0.9))
    command("snapshot", "add", "support", "first")
    kept = [list(model.objects.values()) for model in apps.get_app_config("snapshots").get_models()]
    assert "supported" in str(kept)
    assert "limit" not in str(kept)


# These never change, or nothing that a snapshot can show reads them.
NOT_KEPT = {
    "datasets.Dataset": "name created archived source_id",
    "datasets.Row": """dataset_id imported_by_id key digest question_digest rag_version question
        answer reference contexts unscored_context conversation opening_digest has_tool_results""",
    "annotation.RowState": """row_id dataset_id imported_by_id rank draw is_stale places
        finished_by revision is_practice""",
    "comparison.BadAnswer": "dataset_id",
    "comparison.AimSetting": "dataset_id",
    "comparison.DeclinePhrases": "dataset_id",
    "comparison.PinSetting": "dataset_id pin_id",
    "judging.Currency": "",
}


@pytest.mark.parametrize("label", NOT_KEPT)
def test_a_new_setting_or_state_fails_here_until_a_snapshot_keeps_it(label):
    [table] = [table for table in TABLES if table.label == label]
    columns = {field.column for field in table.model._meta.concrete_fields} - {"id"}
    assert columns - set(table.kept_columns) == set(NOT_KEPT[label].split())
