from argparse import Namespace

from evalapp.cli.common import Commands, add, add_json, console, print_json, table, tell
from evalapp.files.undoing import imports_of, losses, undo
from labeling.datasets.access import dataset_named
from labeling.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = add(commands, "imports", imports)
    parser.add_argument("dataset")
    add_json(parser)

    parser = add(commands, "undo-import", undo_import)
    parser.add_argument("dataset")
    parser.add_argument("number", type=int, nargs="?", help="from `imports`; default: the last")
    parser.add_argument("--force", action="store_true", help="even if work done since is lost")


def imports(options: Namespace) -> None:
    """List the imports into a dataset, the last one first."""
    found = [
        {
            "import": one.of.pk,
            "file": one.of.file_name,
            "time": one.of.created.isoformat(timespec="seconds"),
            "added": one.added,
            "updated": one.updated,
        }
        for one in imports_of(dataset_named(options.dataset))
    ]
    if options.json:
        print_json({"imports": found})
        return
    shown = table("Import", "File", "Time", "Added", "Updated")
    for one in found:
        shown.add_row(*map(str, one.values()))
    console().print(shown)


def undo_import(options: Namespace) -> None:
    """Delete the rows that an import added, and the scores that it gave to others."""
    dataset = dataset_named(options.dataset)
    chosen = next((one for one in imports_of(dataset) if options.number in (None, one.of.pk)), None)
    if chosen is None:
        raise InputError(f"{dataset} has no such import. `evalapp imports` lists them.")
    if (lost := losses(chosen.of)) and not options.force:
        raise InputError(f"{' '.join(lost)} Nothing was undone. Add --force to undo it anyway.")
    undo(chosen.of, force=options.force)
    if chosen.updated:
        tell("Warning: The rows that it updated keep the labels, references and tags it gave them.")
    print(f"Undid the import of {chosen.of.file_name}: {chosen.added:,} removed from {dataset}.")
