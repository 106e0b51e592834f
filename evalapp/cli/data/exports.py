"""The commands `export` and `import-labels`, which reads an exported labelling sheet back."""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

from django.conf import settings

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_filter,
    add_json,
    add_rag_version,
    console,
    filters_of,
    print_json,
    print_to_stderr,
    table,
    warn,
)
from evalapp.cli.shared.scope import add_snapshot
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.cli.shared.whole_file import whole_file
from evalapp.files.exports.exporting import (
    FORMATS,
    check_options,
    record_export,
    rows_with_scores_in,
)
from evalapp.files.exports.selection import DEFAULT_URL, Options, Selection
from evalapp.files.formats.text_file import UTF_8
from evalapp.files.labelling_sheet.applying import SheetChanges, preview_sheet, store_sheet
from evalapp.files.labelling_sheet.reading import read_sheet
from labeling.datasets.access import dataset_named


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "export", export)
    flag = parser.add_argument
    flag("dataset")
    flag("--format", required=True, choices=FORMATS)
    flag("--out", required=True, type=Path, metavar="FILE")
    add_rag_version(parser)
    add_filter(parser)
    flag("--slice", default="", metavar="S", help="such as tag:lang=en or length:short")
    add_snapshot(parser)
    flag("--no-names", action="store_true", help="number the annotators, in xlsx and csv")
    flag("--semicolons", action="store_true", help="and decimal commas, in csv")
    flag("--url", default=settings.URL or DEFAULT_URL, help="of the app, for a workbook's links")
    add_seen_by(parser)

    parser = add_command(commands, "import-labels", import_labels)
    flag = parser.add_argument
    flag("file", type=Path)
    flag("--dataset", required=True, metavar="D")
    flag("--annotator", required=True, metavar="NAME", help="whose labels they are")
    flag("--store", action="store_true", help="without it, this is only a preview")
    flag("--picked", action="store_true", help="the labelled rows are no sample")
    flag("--encoding", default=UTF_8, help="of a sheet that was saved as CSV")
    add_json(parser)


def export(options: Namespace) -> None:
    """Write a dataset as a workbook, CSV, the row format, a labelling sheet, or for a framework."""
    dataset = dataset_named(options.dataset)
    export_options = Options(
        filters=filters_of(options),
        slice=options.slice,
        snapshot=options.snapshot or "",
        no_names=options.no_names,
        semicolons=options.semicolons,
        url=options.url,
    )
    check_options(options.format, export_options)
    readers = Readers(options)
    selection = Selection(dataset, export_options)
    # The export is completed elsewhere first. If it fails or is killed, a pipe then gets no part
    # of it, and no draft is left beside --out.
    with tempfile.TemporaryFile() as complete:
        FORMATS[options.format].write(selection, complete)
        complete.seek(0)
        with whole_file(options.out) as out:
            shutil.copyfileobj(complete, out)
    readers.saw_scores_of(rows_with_scores_in(selection, options.format))
    record_export(dataset, options.format, export_options)
    print_to_stderr(f"Wrote {options.out}. {FORMATS[options.format].about}")


def import_labels(options: Namespace) -> None:
    """Read a filled labelling sheet as one person's labels."""
    dataset = dataset_named(options.dataset)
    lines = read_sheet(options.file, options.file.name, options.encoding)
    if options.store:
        changes = store_sheet(
            dataset, options.annotator, lines, options.file.name, picked=options.picked
        )
    else:
        changes = preview_sheet(dataset, options.annotator, lines, picked=options.picked)
    if options.json:
        print_json(_as_json(changes, stored=options.store))
        return
    changed = table("Row", "Step", "What is judged", "Until now", "In the sheet")
    for label in changes.labels:
        if label.was:
            changed.add_row(label.row, label.step, label.claim, label.was, label.verdict)
    if changed.row_count:
        console().print(changed)
    warn(*changes.warnings)
    print(changes, "" if options.store else "Nothing was stored: add --store.")


def _as_json(changes: SheetChanges, *, stored: bool) -> dict[str, object]:
    return {
        "added": changes.added,
        "changed": changes.changed,
        "unchanged": changes.unchanged,
        "oracles": changes.changed_oracles,
        "disputes": changes.added_disputes,
        "warnings": changes.warnings,
        "stored": stored,
        "annotator": changes.annotator,
        "notes": changes.remarks,
        "labels": [label._asdict() for label in changes.labels],
    }
