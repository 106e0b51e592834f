"""Who has seen an export, and what becomes of the file at --out."""

import errno
import json
import os
from pathlib import Path

import pytest

from labeling.annotation.labels.exposure import is_blind
from tests.cast import Person, dataset_of, ledger, row

EXPORT = ("export", "support", "--out", "out", "--format")


def test_a_reader_has_seen_the_exported_rows_that_have_scores(command):
    dataset = dataset_of(
        row("scored", rag_version="v1", faithfulness=0.5),
        row("unscored", rag_version="v1"),
        row("left out", rag_version="v2", faithfulness=0.5),
    )
    lead = Person("lead", dataset, "lead")

    def blind():
        keys = ("scored", "unscored", "left out")
        return [is_blind(lead.user, ledger(dataset, key).row.pk) for key in keys]

    command(*EXPORT, "csv", "--seen-by", "nobody", code=2)
    assert not Path("out").exists()
    command(*EXPORT, "csv")
    command(*EXPORT, "labelling", "--seen-by", "lead")
    command(*EXPORT, "csv", "--seen-by", "lead", "--out", "missing/out", code=2)
    assert blind() == [True, True, True]
    command(*EXPORT, "csv", "--rag-version", "v1", "--seen-by", "lead")
    assert blind() == [False, True, True]


@pytest.mark.parametrize("before", [{}, {"out": "The last export."}])
def test_a_disk_that_fills_leaves_the_folder_as_it_was(command, monkeypatch, tmp_path, before):
    def fill_the_disk(source, target):
        target.write(source.read(10))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    dataset_of(row())
    for name, text in before.items():
        Path(name).write_text(text)
    monkeypatch.setattr("shutil.copyfileobj", fill_the_disk)
    assert "Cannot write out: No space left" in command(*EXPORT, "jsonl", code=2)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


def test_a_link_stays_a_link_and_a_private_file_private(command):
    dataset_of(row())
    private = Path("private")
    private.touch(mode=0o600)
    Path("out").symlink_to(private)
    command(*EXPORT, "jsonl")
    assert Path("out").is_symlink()
    assert (json.loads(private.read_text())["id"], private.stat().st_mode & 0o777) == ("q1", 0o600)


def test_a_workbook_is_refused_an_address_that_makes_no_links(command):
    dataset_of(row())
    for url in ("localhost:8000", "https://my server"):
        assert "the address of the app" in command(*EXPORT, "xlsx", "--url", url, code=2)
