"""The `kind` commands, and the command `notes`."""

from argparse import Namespace

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_command_group,
    add_json,
    print_json,
    warn,
)
from evalapp.cli.shared.findings import print_table, say
from evalapp.cli.shared.scope import add_scope, scope_of
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.comparison.analysis import caching
from evalapp.comparison.kinds.summary import kinds_json
from evalapp.comparison.report.document import Report
from evalapp.snapshots.reading import as_of
from labeling.annotation.leading.notes import find_notes, notes_json
from labeling.annotation.leading.renaming import merge_kind, rename_kind, split_kind
from labeling.datasets.access import dataset_named
from labeling.text.storable import Json

_WITHOUT_KIND = "Bad, without a kind"


def add_commands(commands: Commands) -> None:
    kinds = add_command_group(commands, "kind", "Count, rename and merge the kinds of error.")
    parser = add_command(kinds, "list", kind_list)
    parser.add_argument("dataset")
    add_scope(parser)
    add_seen_by(parser)
    add_json(parser)

    parser = add_command(kinds, "rename", kind_rename)
    parser.add_argument("dataset")
    parser.add_argument("name")
    parser.add_argument("new_name")

    parser = add_command(kinds, "merge", kind_merge)
    parser.add_argument("dataset")
    parser.add_argument("name")
    parser.add_argument("into", help="the kind whose name stays")

    parser = add_command(kinds, "split", kind_split)
    parser.add_argument("dataset")
    parser.add_argument("name", help="the name that was renamed or merged")

    parser = add_command(commands, "notes", notes)
    parser.add_argument("dataset")
    parser.add_argument("words", nargs="?", default="", help="that a note must all hold")
    add_json(parser)


def kind_list(options: Namespace) -> None:
    """Count the kinds of error by RAG version, and say which of them each pin misses."""
    scope, readers = scope_of(options), Readers(options)
    with as_of(dataset_named(options.dataset), scope.snapshot) as dataset:
        analysis = caching.current(dataset, scope)
        document, given_away = kinds_json(Report(dataset, analysis))
    readers.saw_scores_of(given_away)
    if options.json:
        print_json(document)
        return
    warn(*document["cautions"])
    say(document["summary"])
    if document["kinds"]:
        _print_counts(document)
        for pin in document["pins"]:
            _print_misses(pin)


def _print_counts(document: Json) -> None:
    versions = [count["rag_version"] or "Answers" for count in document["labelled"]["versions"]]
    groups = [*document["kinds"], document["without_kind"]]
    rows = [
        (
            group.get("name", _WITHOUT_KIND),
            *(f"{count['answers']:,} of {count['n']:,}" for count in group["versions"]),
            "; ".join(group.get("earlier_names", ())),
        )
        for group in groups
    ]
    print_table(("Kind", *versions, "Earlier names"), rows)


def _print_misses(pin: Json) -> None:
    if pin["threshold"] is None:
        say(f"\n{pin['name']} has too few scores on labelled answers to choose a threshold.")
        return
    if not pin["kinds"]:
        say(f"\nNo answer that measures {pin['name']} has a kind of error on {pin['oracle']}.")
        return
    say(f"\nWhat {pin['name']} misses at {pin['threshold']:g}, in the half that measures:")
    named = [(kind["name"], kind) for kind in pin["kinds"]]
    named += [(_WITHOUT_KIND, pin["without_kind"]), ("All bad answers", pin["all_bad"])]
    rows = [
        (
            name,
            f"{cell['missed']:,} of {cell['n']:,}",
            f"{cell['failed']:,}",
            f"{cell['unscored']:,}",
        )
        for name, cell in named
    ]
    print_table(("Kind", "Missed", "Failed", "Not scored"), rows)


def kind_rename(options: Namespace) -> None:
    """Give a kind of error another name. The name of another kind merges the two."""
    say(rename_kind(dataset_named(options.dataset), options.name, options.new_name))


def kind_merge(options: Namespace) -> None:
    """Count one kind of error as another. `evalapp kind split` takes it back."""
    say(merge_kind(dataset_named(options.dataset), options.name, options.into))


def kind_split(options: Namespace) -> None:
    """Take back a rename or a merge."""
    say(split_kind(dataset_named(options.dataset), options.name))


def notes(options: Namespace) -> None:
    """List or search the notes on labels and rows, and the reasons for skips and flags."""
    found = notes_json(find_notes(dataset_named(options.dataset), options.words))
    if options.json:
        print_json({"notes": found})
        return
    if not found:
        say("No note holds these words." if options.words else "There are no notes.")
    columns = ("id", "rag_version", "author", "on", "text")
    rows = [[note[column] or "" for column in columns] for note in found]
    print_table(("Row", "Version", "By", "On", "Note"), rows)
