"""Stages a masked copy of a file. A worker imports the copy, since it cannot decrypt the file."""

import tempfile
from pathlib import Path

from evalapp.files.apart import call_apart
from evalapp.files.imports.checking import check
from evalapp.files.models import Upload
from evalapp.files.rows.flattening import IN_EVERY_EXPORT
from evalapp.files.rows.row_file import RowFile
from evalapp.files.uploads import staging
from labeling.accounts.models import User


def stage_masked(file: RowFile, choices: staging.Choices, owner: User) -> tuple[Upload, list[str]]:
    """Returns the copy, which is in the row format, and the warnings about the original."""
    destination = staging.Choices(
        dataset=choices["dataset"], rag_version="", picked=choices["picked"], mask=True
    )
    with tempfile.NamedTemporaryFile() as copy:
        warnings = call_apart(_write_masked, file, Path(copy.name))
        name = f"{Path(file.shown_name).stem}.jsonl"
        return staging.stage(Path(copy.name), name, destination, owner), warnings


def _write_masked(file: RowFile, path: Path) -> list[str]:
    checked = check(file)
    warnings = [file.make_safe(warning) for warning in checked.warnings.sentences(checked.rows)]
    with path.open("w", encoding="utf-8") as copy:
        for record in file.records(checked.columns):
            # A row with these keys is read as an export, whose texts are not interpreted again.
            export_keys = {key: getattr(record, key) for key in IN_EVERY_EXPORT}
            exported = record.model_copy(update=export_keys)
            print(exported.model_dump_json(exclude_unset=True, exclude_none=True), file=copy)
    return warnings
