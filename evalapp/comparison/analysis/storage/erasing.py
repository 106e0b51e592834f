"""Erases a dataset's stored results, which quote its rows' answers, claims, ids and tags."""

from evalapp.comparison.models import Cache, CachedAnalysis, Memo
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Dataset
from labeling.pacing import one_of_many_transactions


def erase_analyses(dataset: Dataset) -> None:
    """The entries stay, so that whoever waits for one of them still gets a new analysis."""
    entries = Cache.objects.filter(dataset=dataset)
    with one_of_many_transactions():
        entries.update(version="", read=None)
        CachedAnalysis.objects.filter(entry__dataset=dataset).delete()
        # A worker may be about to store what it has read before. Its next analysis replaces that.
        entries.exclude(worker="").update(is_wanted=True)
    for memo_ids in in_batches(Memo.objects.filter(dataset=dataset).values_list("pk", flat=True)):
        with one_of_many_transactions():
            Memo.objects.filter(pk__in=memo_ids).delete()
