"""Checks a verdict and the passage that it rests on."""

from collections.abc import Sequence
from typing import Any, Literal

from labeling.errors import InputError, blaming
from labeling.oracle.steps import StepSpec, Verdict
from labeling.text.markdown.quoting import quote
from labeling.text.messages import Source
from labeling.text.storable import Record, Text

_REST_ON_A_PASSAGE = (Verdict.SUPPORTED, Verdict.CONTRADICTED)


class Evidence(Record):
    """`chunk` counts from 0, and the offsets count code points. Offsets or text will do."""

    chunk: int
    start: int | None = None
    end: int | None = None
    text: Text | None = None
    origin: Literal["suggested", "selected"] = "selected"

    def located(self, chunks: Sequence[str]) -> dict[str, Any]:
        """As it is stored: with both its offsets and its text, checked against the chunk."""
        if not 0 <= self.chunk < len(chunks):
            raise InputError(
                f"evidence is in chunk {self.chunk}, counted from 0, "
                f"but the row has {len(chunks)} chunks"
            )
        chunk = chunks[self.chunk]
        start, end = self.start, self.end
        if start is None or end is None:
            start = chunk.find(self.text or "")
            end = start + len(self.text or "")
        if not 0 <= start < end <= len(chunk) or self.text not in (None, chunk[start:end]):
            raise InputError(f"evidence is not a passage of chunk {self.chunk}, counted from 0")
        text = chunk[start:end]
        return {
            "chunk": self.chunk,
            "start": start,
            "end": end,
            "text": text,
            "origin": self.origin,
        }


def as_read(evidence: Evidence | dict[str, Any], sources: Sequence[Source]) -> str:
    """Located evidence without its Markdown. A tool's result has none."""
    fields = dict(evidence)
    chunk, start, end = fields["chunk"], fields["start"], fields["end"]
    stored: str = fields["text"]
    if chunk >= len(sources) or sources[chunk].is_tool:
        return stored
    text = sources[chunk].text
    # The row may have changed since the label was given.
    return quote(text, start, end) if text[start:end] == stored else stored


def check_verdict(step_spec: StepSpec, verdict: str) -> None:
    if verdict not in step_spec.verdicts:
        allowed = ", ".join(step_spec.verdicts)
        raise InputError(f"{verdict[:40]!r} is not a verdict. Use one of: {allowed}").at("verdict")


def evidence_for(
    step_spec: StepSpec, verdict: str, evidence: Evidence | None, chunks: Sequence[str]
) -> dict[str, Any] | None:
    """Check a verdict given in this app, and return the evidence to store with it."""
    check_verdict(step_spec, verdict)
    if not step_spec.takes_evidence or verdict not in _REST_ON_A_PASSAGE:
        return None
    with blaming("evidence"):
        if evidence is None and verdict == Verdict.CONTRADICTED:
            raise InputError("Contradicted needs evidence: the passage that says otherwise.")
        return evidence.located(chunks) if evidence else None
