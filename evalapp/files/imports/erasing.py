"""Deleting rows and scores, with the judges' transcripts, which quote the rows.

The caller holds a transaction.
"""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet

from evalapp.judging.models import Job, Score, Transcript
from evalapp.judging.runs.jobs import finish_if_done
from labeling import sql
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Row


def delete_rows(row_ids: Collection[int]) -> None:
    if not row_ids:
        return
    jobs = Job.objects.filter(row__in=row_ids)
    run_ids = set(jobs.values_list("run", flat=True))
    transcript_ids = _transcript_ids(Score.with_trials.filter(row__in=row_ids)) | _transcript_ids(
        jobs
    )
    sql.delete(Row, row_ids)
    _delete_unused_transcripts(transcript_ids)
    for run_id in sorted(run_ids):  # The deleted jobs may have been the last open ones of a run.
        finish_if_done(run_id)


def delete_scores(score_ids: Collection[int]) -> None:
    if not score_ids:
        return
    scores = Score.objects.filter(pk__in=score_ids)
    transcript_ids = _transcript_ids(scores)
    sql.delete(Score, score_ids)
    _delete_unused_transcripts(transcript_ids)


def _transcript_ids(scores_or_jobs: QuerySet[Score] | QuerySet[Job]) -> set[int]:
    with_one = scores_or_jobs.filter(transcript__isnull=False).order_by()
    return set(with_one.values_list("transcript", flat=True))


def _delete_unused_transcripts(transcript_ids: set[int]) -> None:
    """A transcript stays while a score or job of the same text in another row still uses it."""
    unused = Transcript.objects.filter(
        ~Exists(Score.with_trials.filter(transcript=OuterRef("pk"))),
        ~Exists(Job.objects.filter(transcript=OuterRef("pk"))),
    )
    for batch in in_batches(transcript_ids):
        sql.delete(Transcript, list(unused.filter(pk__in=batch).values_list("pk", flat=True)))
