"""What an export does when the data changes meanwhile, or when it cannot be finished."""

import errno
import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from operator import methodcaller
from pathlib import Path

import pytest
from django.db import connection

from evalapp.files.exports.export_process import write_apart
from evalapp.files.exports.exporting import FORMATS
from evalapp.files.exports.selection import Options, Selection
from labeling.annotation.models import RowState
from labeling.errors import InputError
from tests.cast import dataset_of, import_rows, labelled, row
from tests.files.exported import export, tables_of


@pytest.mark.django_db(transaction=True)
def test_labels_that_arrive_while_a_row_is_read_show_nowhere_in_it(monkeypatch):
    def label(dataset):
        import_rows([labelled(by={"latecomer": ["supported"] * 4})], dataset.name)
        connection.close()

    @contextmanager
    def reading_while_someone_labels(selection, batch):
        with reading(selection, batch), ThreadPoolExecutor(1) as someone:
            someone.submit(label, selection.dataset).result()
            yield

    reading = Selection.reading
    datasets = {name: dataset_of(row(), name=name) for name in ("csv", "jsonl", "ragas", "xlsx")}
    with monkeypatch.context() as patch:
        patch.setattr(Selection, "reading", reading_while_someone_labels)
        files = {name: export(dataset, name) for name, dataset in datasets.items()}
    assert b"latecomer" not in files["csv"] + files["jsonl"]
    assert "evalapp_labels" not in json.loads(files["ragas"])
    _, tables = tables_of(files["xlsx"])
    assert (tables["Claims"], tables["Rows"][0]["state"]) == ([], "Needs labels")
    assert "changed while this workbook was written" in str(tables["Summary"])
    assert b"latecomer" in export(datasets["csv"], "csv")


@pytest.mark.django_db
def test_an_export_that_would_lack_a_deleted_row_is_refused():
    selection = Selection(dataset_of(row("kept"), row("deleted")), Options())
    RowState.objects.filter(row__key="deleted").delete()
    for name in ("csv", "jsonl", "deepeval"):
        with pytest.raises(InputError, match="deleted during the export"):
            FORMATS[name].write(selection, io.BytesIO())


def test_a_full_disk_is_not_taken_for_a_crash_of_the_process_that_writes():
    with Path("/dev/full").open("wb") as full, pytest.raises(OSError) as raised:
        write_apart(methodcaller("write", b"a line"), full)
    assert raised.value.errno == errno.ENOSPC
