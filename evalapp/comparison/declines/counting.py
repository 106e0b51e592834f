"""Counts the answers of a dataset that decline by their text, and says which phrase finds which."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from evalapp.comparison.declines.answers import answer_as_needed
from evalapp.comparison.declines.clauses import without_reasoning
from evalapp.comparison.declines.own_phrases import OwnPhrase
from evalapp.comparison.declines.phrases import LONGEST_PHRASE, phrases_of
from evalapp.comparison.declines.recognising import brief_text, is_blank, is_known_refusal
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset, Row

_EXAMPLES = 5
_SEVERAL_QUESTIONS = 3


@dataclass(frozen=True)
class Example:
    answer: str
    count: int


@dataclass
class Matches:
    count: int = 0
    examples: list[Example] = field(default_factory=list)  # the most frequent

    def add(self, answer: str, count: int) -> None:
        self.count += count
        if len(self.examples) < _EXAMPLES:
            self.examples.append(Example(without_reasoning(answer), count))


@dataclass
class PhraseMatches:
    phrase: str
    declining: Matches = field(default_factory=Matches)
    saying_more: Matches = field(default_factory=Matches)  # brief answers that hold it, and answer


@dataclass
class DeclineCounts:
    answers: int  # of the rows that are not excluded
    phrases: list[PhraseMatches]
    declining: int = 0  # An answer that several phrases find counts once.
    empty: int = 0
    built_in: Matches = field(default_factory=Matches)
    # The same answer to several questions is often a refusal that no phrase finds yet.
    repeated: list[Example] = field(default_factory=list)


def count_declines(dataset: Dataset) -> DeclineCounts:
    states = RowState.objects.of(dataset).filter(exclusion="")
    rows = Row.objects.filter(state__in=states).annotate(text=answer_as_needed()).order_by("pk")
    answers: Counter[str] = Counter()
    questions: defaultdict[str, set[str]] = defaultdict(set)
    for answer, question in rows.values_list("text", "question_digest").iterator(2000):
        answers[answer] += 1
        questions[answer].add(question)
    phrases = phrases_of(dataset)
    counts = DeclineCounts(answers.total(), [PhraseMatches(phrase) for phrase in phrases])
    finders = [OwnPhrase(phrase) for phrase in phrases]
    for answer, count in answers.most_common():
        if _tally(counts, finders, answer, count):
            counts.declining += count
        elif len(questions[answer]) >= _SEVERAL_QUESTIONS:
            _note_repeated(counts, answer, count)
    return counts


def _tally(counts: DeclineCounts, finders: list[OwnPhrase], answer: str, count: int) -> bool:
    """Whether the answer declines."""
    if is_blank(answer):
        counts.empty += count
        return True
    text = brief_text(answer)
    declines = is_known_refusal(text)
    if declines:
        counts.built_in.add(answer, count)
    holding = [pair for pair in zip(finders, counts.phrases, strict=True) if pair[0].is_in(text)]
    declines = declines or any(finder.declines(text) for finder, _ in holding)
    for finder, matches in holding:
        if finder.declines(text):
            matches.declining.add(answer, count)
        elif not declines:
            matches.saying_more.add(answer, count)
    return declines


def _note_repeated(counts: DeclineCounts, answer: str, count: int) -> None:
    text = without_reasoning(answer)
    if len(counts.repeated) < _EXAMPLES and len(text) <= LONGEST_PHRASE:
        counts.repeated.append(Example(text, count))
