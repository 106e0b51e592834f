"""Lets a judge draft the claims of rows that nobody has worked on yet."""

from typing import NamedTuple

from django.db import transaction
from pydantic import BaseModel, Field

from evalapp.judging.endpoints.asking import Unusable, ask
from evalapp.judging.measurement.measuring import describe
from evalapp.judging.measurement.recording import Recorder
from evalapp.judging.models import DraftPrompt, Job, Judge, Run
from evalapp.judging.outcomes import Outcome
from evalapp.judging.pins.judges import endpoint_of, require_in_use
from evalapp.judging.pins.pricing import cost_at
from evalapp.judging.runs import scoring, starting
from evalapp.judging.runs.jobs import finishing
from evalapp.judging.runs.launching import launch
from evalapp.judging.runs.pausing import reason_to_pause
from evalapp.work.connections import release_connection
from evalapp.work.outages import retry_on_outage
from labeling.accounts.models import User
from labeling.annotation.labelling.proposing import Proposal, propose_claims
from labeling.annotation.labels.claims import MAX_CLAIMS, ClaimText
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.models import RowState, Stage
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError
from labeling.oracle.steps import Part, Verdict
from labeling.text.storable import digest

FIRST_PROMPT = """\
Break the answer into claims for a person to check.

- Each claim states one fact.
- Each claim can be understood alone. Replace pronouns with what they stand for, and use the \
question to complete an answer that is only a fragment.
- Keep the answer's language, numbers and meaning. Add nothing and correct nothing.
- Leave out greetings, apologies and offers of help."""

MAX_PROMPT = 20_000  # characters
_TURNS_SENT = 6  # These are enough to tell what a pronoun in the question or answer stands for.
_CLAIMS_FORMAT = 'Reply with JSON only: {"claims": [{"text": "..."}]}'
_VERDICTS_FORMAT = """\
For each claim, also say whether the chunks support it ("supported"), say otherwise \
("contradicted") or are silent ("unsupported"), and quote word for word the passage that decides it.
Reply with JSON only: {"claims": [{"text": "...", "verdict": "...", "evidence": "..."}]}"""


class _Claim(BaseModel):
    text: ClaimText
    verdict: str | None = None
    evidence: str | None = None


class _Reply(BaseModel):
    claims: list[_Claim | ClaimText] = Field(max_length=MAX_CLAIMS)


class _Drafted(NamedTuple):
    outcome: Outcome
    proposals: list[Proposal] = []
    error: str = ""


def reply_format(with_verdicts: bool) -> str:
    """The text that we add after the lead's prompt, so that no edit makes the reply unreadable."""
    return _VERDICTS_FORMAT if with_verdicts else _CLAIMS_FORMAT


@transaction.atomic
def save_prompt(dataset: Dataset, text: str, author: str) -> DraftPrompt:
    """The latest version, which is a new one if the text has changed."""
    lock_dataset(dataset.pk)
    latest = DraftPrompt.objects.filter(dataset=dataset).order_by("version").last()
    if latest and latest.text == text:
        return latest
    version = latest.version + 1 if latest else 1
    return DraftPrompt.objects.create(dataset=dataset, version=version, text=text, author=author)


def undrafted_rows(dataset: Dataset) -> list[int]:
    """The rows to draft, in the order of the queue, so that drafts stay ahead of annotators."""
    states = RowState.objects.of(dataset).filter(stage=Stage.WAITING).order_by("-priority", "rank")
    return [pk for pk, fixed in states.values_list("pk", "fixed_parts") if Part.ANSWER not in fixed]


def start_drafting(
    prompt: DraftPrompt, judge: Judge, *, with_verdicts: bool, limit: int | None, by: User
) -> Run:
    if judge.kind != Judge.Kind.ENDPOINT:
        raise InputError("Drafting claims takes a language model. An admin can add one as a judge.")
    require_in_use(judge)
    row_ids = undrafted_rows(prompt.dataset)[:limit]
    if not row_ids:
        raise InputError("Every row already has its claims.")
    run = Run(
        dataset=prompt.dataset,
        judge=judge,
        prompt=prompt,
        drafts_verdicts=with_verdicts,
        concurrency=starting.CONCURRENCY,
        started_by=by,
        request=digest("draft", prompt.pk, judge.pk, with_verdicts, limit),
    )
    return launch(run, [], (Job(row_id=pk) for pk in row_ids))


def draft(job: Job, prompt: DraftPrompt) -> None:
    run = job.run
    recorder = Recorder(scoring.case_of(job.row), endpoint_of(run.judge))
    release_connection()
    drafted = _ask_for_claims(recorder, job.row, prompt.text, run.drafts_verdicts)
    _store(job, prompt, recorder, drafted)


@retry_on_outage
def _store(job: Job, prompt: DraftPrompt, recorder: Recorder, drafted: _Drafted) -> None:
    run = job.run
    cost = cost_at(run.judge, recorder.exchanges)
    with finishing(job, cost, pause=reason_to_pause(job, drafted.outcome, recorder)):
        if drafted.proposals:
            reason = f"Drafted by {run.judge.model} with version {prompt.version} of the prompt"
            propose_claims(run.dataset, job.row_id, drafted.proposals, run.judge.name, reason)
        job.outcome = drafted.outcome
        job.transcript = scoring.keep_transcript(recorder, drafted.error)


def _ask_for_claims(recorder: Recorder, row: Row, prompt: str, with_verdicts: bool) -> _Drafted:
    case = recorder.case
    if not case.answer.strip():
        return _Drafted(Outcome.MISSING_FIELD, error="The row has no answer.")
    inputs: dict[str, object] = {"question": case.question, "answer": case.answer}
    if turns := [turn.as_json() for turn in row.earlier_turns if turn.role != "tool"]:
        inputs["earlier_turns"] = turns[-_TURNS_SENT:]
    if with_verdicts:
        inputs["chunks"] = case.contexts
    with recorder.step("claims") as call:
        reply = ask(call, f"{prompt}\n\n{reply_format(with_verdicts)}", inputs, _Reply)
    if isinstance(reply, Unusable):
        error = describe(reply.validation_error) if reply.validation_error else reply.message
        return _Drafted(reply.outcome, error=error)
    claims = [_Claim(text=claim) if isinstance(claim, str) else claim for claim in reply.claims]
    recorder.findings.claims = [claim.text for claim in claims]
    if not claims:
        return _Drafted(Outcome.NO_CLAIMS, error="The judge's reply has no claims.")
    if with_verdicts:
        return _Drafted(Outcome.SCORED, [_with_verdict(claim, row) for claim in claims])
    return _Drafted(Outcome.SCORED, [Proposal(claim.text) for claim in claims])


def _with_verdict(claim: _Claim, row: Row) -> Proposal:
    evidence = _evidence((claim.evidence or "").strip(), row.source_texts)
    word = (claim.verdict or "").strip().lower()
    verdict = Verdict(word) if word in list(Verdict) else None
    if verdict == Verdict.CONTRADICTED and evidence is None:  # this verdict requires evidence
        verdict = None
    return Proposal(claim.text, verdict, evidence)


def _evidence(quote: str, chunks: list[str]) -> Evidence | None:
    """None unless a chunk holds the quote word for word."""
    for number, chunk in enumerate(chunks):
        if quote and quote in chunk:
            return Evidence(chunk=number, text=quote, origin="suggested")
    return None
