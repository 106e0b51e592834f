"""Deleting rows and scores with all that quotes them. The caller holds a transaction."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet

from evalapp.judging.models import Job, Score, Transcript
from evalapp.judging.runs.jobs import finish_if_done
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Row


def delete_rows(row_ids: Collection[int]) -> None:
    if not row_ids:
        return
    jobs = Job.objects.filter(row__in=row_ids)
    run_ids = set(jobs.values_list("run", flat=True))
    transcripts = _transcripts_of(Score.objects.filter(row__in=row_ids)) | _transcripts_of(jobs)
    Row.objects.filter(pk__in=row_ids).only("pk").delete()
    _delete_unused(transcripts)
    for run_id in sorted(run_ids):
        finish_if_done(run_id)


def delete_scores(score_ids: Collection[int]) -> None:
    scores = Score.objects.filter(pk__in=score_ids)
    transcripts = _transcripts_of(scores)
    scores.delete()
    _delete_unused(transcripts)


def _transcripts_of(users: QuerySet[Score] | QuerySet[Job]) -> set[int]:
    return set(users.filter(transcript__isnull=False).values_list("transcript", flat=True))


def _delete_unused(transcript_ids: set[int]) -> None:
    """Scores of the same text elsewhere may share a transcript."""
    unused = Transcript.objects.filter(
        ~Exists(Score.objects.filter(transcript=OuterRef("pk"))),
        ~Exists(Job.objects.filter(transcript=OuterRef("pk"))),
    )
    for batch in in_batches(transcript_ids):
        unused.filter(pk__in=batch).only("pk").delete()
