"""Plain SQL stores and reads what the ORM does."""

from datetime import UTC, datetime, timedelta

import pytest
from django.forms import model_to_dict

from evalapp.snapshots.reading import as_of
from evalapp.snapshots.taking import take_snapshot
from labeling import sql
from labeling.annotation.models import Claim, Label, Origin, RowState
from labeling.datasets.models import Row
from labeling.errors import InputError
from labeling.sql.scratch import DiskCounter
from tests.cast import dataset_of, labelled, row

pytestmark = pytest.mark.django_db
NOON = datetime(2025, 1, 2, 12, tzinfo=UTC)
AWKWARD = ["", "\\N", "tab\there\r\n", "100% %s ?", "'\"\\", "\\.", "zü😀"]


def label_fields(row_id, number):
    text = AWKWARD[number % len(AWKWARD)]
    return {
        "row_id": row_id,
        "chunk": number or None,
        "note": text,
        "origin": Origin.CARRIED,
        "blind": number % 2 == 0,
        "created": NOON + timedelta(microseconds=number),
        "evidence": {"text": text, "share": number / 7} if number % 3 else None,
        "kinds": [text] if number % 2 else [],
    }


@pytest.mark.parametrize("count", [1, 19, 230])
def test_records_are_stored_read_and_changed_as_by_the_orm(count):
    dataset_of(row())
    fields = [label_fields(Row.objects.get().pk, number) for number in range(count)]
    labels = sql.insert(sql.build(Label, **given) for given in fields)
    expected = [
        model_to_dict(Label(pk=label.pk, **given))
        for label, given in zip(labels, fields, strict=True)
    ]
    assert list(map(model_to_dict, Label.objects.order_by("pk"))) == expected
    assert list(map(model_to_dict, sql.select(Label, "TRUE ORDER BY id"))) == expected

    for label, given in zip(labels, reversed(fields), strict=True):
        vars(label).update(given)
    sql.update_all(labels)
    stored = Label.objects.order_by("-pk").values(*fields[0])
    assert list(stored) == fields


def test_many_records_cannot_be_stored_inside_a_snapshot():
    dataset = dataset_of(row())
    claims = sql.Insertion(Claim, {"row_id": [Row.objects.get().pk] * 30})
    take_snapshot(dataset, "first", "lead")
    with as_of(dataset, "first"), pytest.raises(InputError, match="never changes"):
        claims.run()
    assert not Claim.objects.exists()


def test_reserved_ids_go_to_nobody_else():
    dataset_of(row())
    reserved = sql.reserve_ids(Claim, 30)
    other = Claim.objects.create(row=Row.objects.get())
    sql.Insertion(Claim, {"id": reserved, "row_id": [other.row_id] * 30}).run()
    assert sorted(Claim.objects.values_list("pk", flat=True)) == [*reserved, other.pk]


def test_queued_writes_have_their_ids_at_once_and_are_stored_as_they_end_up():
    dataset_of(row())
    stored_row, queued = Row.objects.get(), sql.QueuedWrites()
    (claim,) = queued.insert([Claim(row=stored_row, text="First.")])
    queued.update(stored_row, "tags")
    claim.text, stored_row.tags, stored_row.answer = "Last.", {"a": "b"}, "Not saved."
    assert not Claim.objects.exists()
    queued.flush()
    assert Claim.objects.get(pk=claim.pk).text == "Last."
    assert Row.objects.values_list("tags", "answer").get() == ({"a": "b"}, row()["answer"])


def test_deleting_a_record_takes_only_what_depends_on_it():
    dataset_of(labelled("q1"), labelled("q2"))
    gone, kept = Row.objects.order_by("pk").values_list("pk", flat=True)
    sql.delete(Row, [gone])
    for model in (RowState, Claim, Label):
        assert set(model.objects.values_list("row", flat=True)) == {kept}


def test_a_column_that_the_model_lacks_is_refused():
    with pytest.raises(TypeError, match="'row'"):
        sql.build(Label, row=Row())
    with pytest.raises(TypeError, match="'row'"):
        sql.Insertion(Label, {"row": [1]})


def test_keys_are_counted_across_batches():
    counter = DiskCounter()
    assert counter.number(["b", "1", "b"]) == [1, 1, 2]
    assert counter.number(["01", "b", "1"]) == [1, 3, 2]
    assert list(counter.in_batches(2)) == [["b", "1"], ["01"]]
