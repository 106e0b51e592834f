"""The flag `--seen-by`, which names the people who read the scores that a command shows.

A command does not know who runs it, so it cannot otherwise mark their later labels as not blind.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from labeling.accounts.people import user_named
from labeling.annotation.labels.exposure import saw_scores


def add_seen_by(parser: ArgumentParser) -> None:
    about = "who reads the scores, so that their later labels on these rows are marked not blind"
    parser.add_argument("--seen-by", action="append", default=[], metavar="NAME", help=about)


class Readers:
    """The people in `--seen-by`. Make it before the work, so that a wrong name costs nothing."""

    def __init__(self, options: Namespace) -> None:
        self._people = [user_named(name) for name in options.seen_by]

    def saw_scores_of(self, row_ids: Iterable[int]) -> None:
        rows = set(row_ids) if self._people else set()
        for person in self._people:
            saw_scores(person, rows)
