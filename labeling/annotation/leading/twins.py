"""Finds a row's twins: the rows that ask its question in the other RAG versions."""

from collections import defaultdict
from collections.abc import Sequence

from labeling.datasets.models import Row


def with_twins(chosen: Sequence[Row], same_question: Sequence[Row]) -> list[Row]:
    """The chosen rows and their twins, among rows whose questions all read the same."""
    versions: dict[str, list[Row]] = defaultdict(list)
    for row in same_question:
        versions[row.rag_version].append(row)
    chosen_versions = {row.rag_version for row in chosen}
    keys = {row.key for row in chosen}
    # A twin follows the same messages, and has the same reference or none.
    situations = {(row.said_before, text) for row in chosen for text in (row.reference, "")}
    twins: list[Row] = []
    for version, rows in versions.items():
        if version in chosen_versions:
            continue
        namesakes = [row for row in rows if row.key in keys]
        # The same words can be another question, as "And the price?" is in another conversation.
        alike = [row for row in rows if (row.said_before, row.reference) in situations]
        twins += namesakes or alike
    return [*chosen, *twins]
