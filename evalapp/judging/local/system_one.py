"""The local models in the place of DeepEval's System One model."""

from itertools import pairwise

from evalapp.judging.local import answers
from evalapp.judging.measurement.recording import Case
from labeling.oracle.formulas import context_precision
from labeling.oracle.steps import Verdict


def on(metric: str, case: Case, item: str) -> answers.Answer:
    """The question of `hybrid` about one claim, sentence, statement or chunk."""
    if metric in ("faithfulness", "contextual_recall"):
        return answers.supports(case.contexts, item)
    if metric == "contextual_precision":
        return answers.is_useful(item, case.reference)
    return answers.is_relevant(item, case.question)


def on_the_whole(metric: str, case: Case) -> tuple[float, float, float]:
    """The three questions of `system_one`: is all of it good, one of its own, and how much is."""
    groups = [[on(metric, case, item) for item in items] for items in _items(metric, case)]
    judged = [answer for group in groups for answer in group]
    odds, yeses = [one.probability for one in judged], [one.is_yes for one in judged]
    if metric == "contextual_precision":
        is_sorted = all(earlier >= later for earlier, later in pairwise(yeses))
        precision = context_precision(["relevant" if yes else "irrelevant" for yes in yeses])
        return float(is_sorted and yeses[0]), odds[0], precision or 0.0
    if metric == "faithfulness":  # is nothing contradicted?
        second = float(all(one.verdict != Verdict.CONTRADICTED for one in judged))
    else:  # is anything good, in each chunk or in the one text?
        second = min(max(one.probability for one in group) for group in groups)
    return min(odds), second, sum(yeses) / len(yeses)


def _items(metric: str, case: Case) -> list[list[str]]:
    if metric == "contextual_precision":
        return [case.contexts]
    if metric == "contextual_relevancy":
        return [answers.truths([chunk]) or [chunk] for chunk in case.contexts]
    text = case.reference if metric == "contextual_recall" else case.answer
    return [answers.claims(text) or [text]]
