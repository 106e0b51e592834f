"""An upload waits in the database, so of one that is to be masked only a masked copy may."""

import tempfile
from pathlib import Path

from evalapp.files.checking import check
from evalapp.files.models import Upload
from evalapp.files.row_file import RowFile
from evalapp.files.uploads import staging
from labeling.accounts.models import User


def stage_masked(file: RowFile, choices: staging.Choices, owner: User) -> tuple[Upload, list[str]]:
    """The copy, which is in the row format, and the warnings about the file itself."""
    checked = check(file)
    warnings = [file.shown(one) for one in checked.warnings.sentences(checked.rows)]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as copy:
        for record in file.records(checked.columns):
            print(record.model_dump_json(exclude_unset=True, exclude_none=True), file=copy)
        copy.flush()
        name = f"{Path(file.shown_name).stem}.jsonl"
        return staging.stage(Path(copy.name), name, {**choices, "mapping": {}}, owner), warnings
