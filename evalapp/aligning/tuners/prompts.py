"""Tunes a language model's verdicts, by adding to the prompt that the framework sends it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from evalapp.aligning.models import Candidate
from evalapp.aligning.tuners import writing
from evalapp.aligning.tuners.base import Change, Lesson, Tuner
from evalapp.aligning.tuners.held_out import HeldOut
from evalapp.aligning.tuners.mistakes import Mistake, to_teach
from evalapp.aligning.tuners.writing import Kind
from evalapp.judging.metrics.declaration import mode
from evalapp.judging.metrics.specs import write_spec
from evalapp.judging.models import Judge, Pin
from evalapp.judging.outcomes import MEANING, Outcome
from evalapp.judging.pins.prompts import save_prompts
from evalapp.stats.direction import Direction
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.plurals import counted

MAX_EXAMPLES = 6
OPTION = "option"  # a kind of addition that is not written into the prompt
_MISTAKES_FOR_RULES = 12
STRICTER = "penalize_ambiguous_claims"
_TOGETHER = "The helpful changes together"
_REFINED = "The best, with rules for the mistakes that it still makes"
_TITLES = {
    Kind.WORDING: "Your own wording",
    Kind.EXAMPLES: "Examples from its mistakes",
    Kind.GUIDELINES: "Your guidelines",
    Kind.RULES: "Rules drawn from its mistakes",
}

Added = dict[str, list[str]]


class PromptTuner(Tuner):
    default_rows = 60
    default_test_rows = 300
    takes_wording = True

    def fits(self, pin: Pin) -> bool:
        return (
            pin.metric is not None
            and pin.metric.name in ("faithfulness", "g_eval")
            and pin.definition["judge"].get("kind") == Judge.Kind.ENDPOINT
            and mode(pin.options) == "llm"
        )

    def propose(self, lesson: Lesson) -> list[Change]:
        if lesson.best.accuracy == 1:
            return []
        proposer = _Proposer(lesson)
        if option := proposer.other_option():
            return [option]
        for changes in (proposer.each_alone(), proposer.together(), proposer.refined()):
            # The changes are made only as they are needed, since drafting rules is paid for.
            if proposed := list(islice(changes, lesson.room)):
                return proposed
        return []

    def publish(self, dataset: Dataset, pin: Pin, author: str) -> str:
        assert pin.metric
        options = pin.options
        if pin.prompts:
            options["prompts"] = save_prompts(dataset, pin.metric, pin.prompts, author).version
        return write_spec(pin.metric, options)


class _Proposer:
    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson
        self._alignment = lesson.alignment
        self._titles = {candidate.title for candidate in lesson.tried}
        # Every change to the prompt builds on the better of the original and its other option.
        free = [lesson.tried[0], *(tried for tried in lesson.tried if tried.reads_original)]
        self._base = max(free, key=_gain)

    def other_option(self) -> Change | None:
        """DeepEval's option changes only how "borderline" counts, so trying it costs nothing."""
        original = self._lesson.original
        if STRICTER not in original.metric.options.model_fields or len(self._lesson.tried) > 1:
            return None
        options = dict(original.options)
        if not options.pop(STRICTER, False):
            options[STRICTER] = True
        is_strict = STRICTER in options
        return Change(
            title=f"Unsupported claims {'fail' if is_strict else 'pass'}",
            choice=replace(original, options=options),
            added={OPTION: [f"{STRICTER}={str(is_strict).lower()}"]},
            reads_original=True,
        )

    def each_alone(self) -> Iterator[Change]:
        for kind, title in _TITLES.items():
            if title not in self._titles:
                yield from self._change(title, self._base, {kind: self._lines(kind)})

    def together(self) -> Iterator[Change]:
        alone = [tried for tried in self._lesson.tried if tried.title in _TITLES.values()]
        helpful = [tried for tried in alone if _gain(tried) > _gain(self._base)]
        if len(helpful) > 1 and _TOGETHER not in self._titles:
            added = {kind: lines for tried in helpful for kind, lines in tried.added.items()}
            yield from self._change(_TOGETHER, self._base, added)

    def refined(self) -> Iterator[Change]:
        """It has mistakes to work from once the search has had the best try the original's."""
        best = self._lesson.best
        if best is not self._base and _REFINED not in self._titles:
            rules = self._rules(self._mistakes_of(best), self._rules_tried())
            yield from self._change(_REFINED, best, {Kind.RULES: rules})

    def _change(self, title: str, base: Candidate, more: Added) -> Iterator[Change]:
        """Yields nothing if there is nothing new to add to the base."""
        original = self._lesson.original
        added: Added = dict(base.added)
        for kind, lines in more.items():
            present = added.get(kind, [])
            new = [
                line
                for line in lines
                if line not in present and not writing.is_in_prompt(original, line)
            ]
            if new:
                added[kind] = [*present, *new]
        if added == base.added:
            return
        try:
            prompts = writing.prompts_with(original, added)
        except InputError as error:
            self._lesson.warnings.append(f"{title} could not be tried. {error}")
            return
        yield Change(title, replace(original, options=base.pin.options, prompts=prompts), added)

    def _lines(self, kind: Kind) -> list[str]:
        if kind == Kind.WORDING:
            return self._cleaned(self._alignment.wording, "your wording")
        if kind == Kind.GUIDELINES:
            return self._cleaned(self._alignment.guidelines, "the guidelines")
        if kind == Kind.RULES:
            return self._rules(self._first_mistakes, [])
        direction = Direction(self._alignment.direction)
        return [
            writing.as_example(mistake, self._lesson.original, direction)
            for mistake in self._first_mistakes[:MAX_EXAMPLES]
        ]

    def _cleaned(self, text: str, name: str) -> list[str]:
        if not text:
            return []
        cleaned = self._held_out.clean(text)
        if cleaned.left_out:
            self._lesson.warnings.append(
                f"The judge was not shown {counted(cleaned.left_out, 'sentence')} of {name}, "
                "for quoting a row that is kept back for testing."
            )
        return [line.rstrip() for line in cleaned.text.splitlines() if line.strip()]

    def _rules(self, mistakes: list[Mistake], rules_tried: list[str]) -> list[str]:
        if not mistakes:
            return []
        inputs: dict[str, object] = {"the_judges_task": self._task()}
        if rules_tried:
            inputs["rules_that_were_not_enough"] = rules_tried
        inputs["mistakes"] = list(map(_for_drafting, mistakes[:_MISTAKES_FOR_RULES]))
        draft = self._lesson.drafter.draft(inputs)
        if draft.outcome != Outcome.SCORED:
            self._lesson.warnings.append(
                f"No rules were drafted. {MEANING[Outcome(draft.outcome)]}"
            )
        return [f"- {rule}" for rule in draft.rules if not self._held_out.shares(rule)]

    def _rules_tried(self) -> list[str]:
        """Those that did not help are named too, or the judge would only draft them again."""
        lists = [tried.added.get(Kind.RULES, []) for tried in self._lesson.tried]
        return list(dict.fromkeys(rule for rules in lists for rule in rules))

    def _task(self) -> str:
        options = self._lesson.original.options
        if self._lesson.original.metric.name == "faithfulness":
            return "Decide whether the source supports a claim."
        steps = options.get("evaluation_steps") or [options["criteria"]]
        lines = ["Score an answer, as follows.", *steps, *options.get("rubric", ())]
        return self._held_out.clean("\n".join(lines)).text

    @cached_property
    def _first_mistakes(self) -> list[Mistake]:
        return self._mistakes_of(self._base)

    def _mistakes_of(self, candidate: Candidate) -> list[Mistake]:
        judged = [entry for entry in self._lesson.judged(candidate) if entry.is_mistake]
        return to_teach(self._alignment, judged, self._held_out) if judged else []

    @cached_property
    def _held_out(self) -> HeldOut:
        return HeldOut.of(self._alignment)


def _gain(candidate: Candidate) -> float:
    return candidate.gain or 0


def _for_drafting(mistake: Mistake) -> dict[str, str]:
    text_name, source_name = ("claim", "source") if mistake.label else ("answer", "question")
    described = {
        text_name: mistake.text,
        source_name: mistake.source,
        "people_say": mistake.label.replace("_", " ") or ("bad" if mistake.is_bad else "good"),
        "peoples_note": mistake.note,
        "the_judge": "passed it" if mistake.is_bad else "failed it",
        "the_judges_reason": mistake.reason,
    }
    return {name: text for name, text in described.items() if text}
