"""Renders a row's texts for a lead's pages, with the claims and the evidence marked in place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe

from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.oracle.steps import Part, Step, Verdict
from labeling.text.markdown.literal import has_no_marks
from labeling.text.markdown.rendering import Mark, render, render_original
from labeling.text.messages import Source

_COPY = {"class": "like-a-mark"}
_MIDDLING = (Verdict.UNSUPPORTED, "irrelevant")
_STEP_SHOWN = {Part.ANSWER: Step.SUPPORT, Part.REFERENCE: Step.RECALL}


class MarkedText(NamedTuple):
    rendered: SafeString
    original: SafeString | None  # None if it would show nothing else


@dataclass(frozen=True)
class MarkedRow:
    ledger: Ledger
    evidence: Sequence[Evidence]
    current: Item | None = None  # what the lead is deciding

    @property
    def answer(self) -> MarkedText:
        return self._with_claims(Part.ANSWER)

    @property
    def reference(self) -> MarkedText:
        return self._with_claims(Part.REFERENCE)

    @property
    def sources(self) -> list[tuple[Source, MarkedText]]:
        sources = self.ledger.row.sources
        marks: list[list[Mark]] = [[] for _ in sources]
        for passage in self.evidence:
            marks[passage.chunk].append(Mark(passage.start or 0, passage.end or 0))
        return [
            (source, _marked(source.text, of_source, is_markdown=not source.is_tool))
            for source, of_source in zip(sources, marks, strict=True)
        ]

    def _with_claims(self, part: Part) -> MarkedText:
        """A claim shows its verdict in the step that is being decided, or else in its main one."""
        claims = self.ledger.current_claims(part)
        step: str = _STEP_SHOWN[part]
        current_id = self.current.claim_id if self.current else None
        if self.current and any(claim.pk == current_id for claim in claims):
            step = self.current.step
        ranked = []
        for claim in claims:
            if claim.start is None or claim.end is None:
                continue
            tally = self.ledger.tally(Item(step, claim.pk))
            step_spec = self.ledger.catalogue.steps[step]
            if tally.verdict:
                words = step_spec.verdicts[tally.verdict]
            else:
                words = "Disputed" if tally.disputed else "Needs labels"
            tone = "disputed" if tally.disputed else _tone(tally.verdict, step_spec.good_verdict)
            is_current = claim.pk == current_id
            classes = f"stated {tone} on" if is_current else f"stated {tone}"
            attributes = {"class": classes, "title": words}
            # Several claims may share a sentence. A good one must not hide a bad one there.
            rank = (is_current, tone not in ("good", "open"))
            ranked.append((rank, Mark(claim.start, claim.end, "span", attributes)))
        ranked.sort(key=lambda pair: pair[0])
        return _marked(self.ledger.text(part), [mark for _, mark in ranked])


def _tone(verdict: str | None, good_verdict: str) -> str:
    if verdict in (None, Verdict.NOT_A_CLAIM):
        return "open"
    if verdict == good_verdict:
        return "good"
    return "silent" if verdict in _MIDDLING else "bad"


def _marked(text: str, marks: Sequence[Mark], *, is_markdown: bool = True) -> MarkedText:
    if not is_markdown:
        return MarkedText(mark_safe(render_original(text, marks)), None)
    rendered = render(text, marks)
    if has_no_marks(text):
        return MarkedText(mark_safe(rendered), None)
    # A page has one <mark> for each passage, so the copy in the original is only styled like it.
    copies = [Mark(mark.start, mark.end, "span", mark.attributes or _COPY) for mark in marks]
    original = render_original(text, copies)
    return MarkedText(mark_safe(rendered), mark_safe(original))
