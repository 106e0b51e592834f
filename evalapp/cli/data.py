import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

from evalapp.cli.common import Commands, add, add_json, add_rag_version, print_json, tell
from evalapp.files.checking import RowFile
from evalapp.files.columns import parse_mapping
from evalapp.files.exporting import FORMATS
from evalapp.files.importing import import_file
from labeling.datasets.access import dataset_named
from labeling.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = add(commands, "import", import_)
    parser.add_argument("file", type=Path)
    parser.add_argument("--dataset", required=True, metavar="D", help="made if it is new")
    parser.add_argument("--map", action="append", default=[], metavar="FIELD=COLUMN")
    parser.add_argument("--picked", action="store_true", help="the labelled rows are no sample")
    parser.add_argument("--model-labelled", action="store_true", help="let a model's labels count")
    add_rag_version(parser, "give every row this version")
    add_json(parser)

    parser = add(commands, "export", export)
    parser.add_argument("dataset")
    parser.add_argument("--format", required=True, choices=FORMATS)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    add_rag_version(parser)


def import_(options: Namespace) -> None:
    """Read rows, with their labels and scores, from JSON Lines or JSON."""
    file = RowFile(options.file, options.file.name, parse_mapping(options.map), options.rag_version)
    imported = import_file(
        file, options.dataset, picked=options.picked, model_labelled=options.model_labelled
    )
    if options.json:
        keys = ("added", "updated", "unchanged", "warnings")
        print_json({key: getattr(imported, key) for key in keys})
        return
    for warning in imported.warnings:
        tell(f"Warning: {warning}")
    print(f"Rows in {imported.dataset}: {imported}")


def export(options: Namespace) -> None:
    """Write a dataset as a workbook, or whole in the row format."""
    dataset = dataset_named(options.dataset)
    # Whatever is at --out stays as it is until the export is complete.
    with tempfile.TemporaryFile() as complete:
        FORMATS[options.format].write(dataset, options.rag_version, complete)
        complete.seek(0)
        try:
            with options.out.open("wb") as out:
                shutil.copyfileobj(complete, out)
        except OSError as error:
            raise InputError(f"Cannot write {options.out}: {error.strerror}.") from error
    tell(f"Wrote {options.out}.")
