"""Finds the signs by which scripts and evaluation tools say that a number is not a real score.

Many write 0.0 or -1 where the judge failed, and tell the truth only in a column beside the score,
such as `faithfulness_error`. Such a column is called a remark here. A remark belongs to the score
with the same stem: `faithfulness` is the stem of `faithfulness_score` and of `faithfulness/reason`.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from evalapp.files.columns.names import plain_name
from evalapp.files.formats.entries import is_blank
from evalapp.files.formats.values import number_in

# The remarks of a row that report a failure, each by its stem. The stem is empty for a column
# such as `error`, which does not say what failed.
Failures = dict[str, str]

_CHARACTERS_TO_SEARCH = 200  # at the beginning of a text
_SCORE_SUFFIX = re.compile(r"_(score|value)$")
# A remark's name ends in one of these three kinds of word.
_ERROR_COLUMN = "error|errors|error_message|error_msg|error_code|exception|invalid_reason"
_FLAG_COLUMN = "scoring_failed|invalid_result|grader_error|errored|is_error|has_error|skipped"
_REASON_COLUMN = "reason|reasoning|explanation|rationale|justification|comment|feedback|message"
_REMARK = re.compile(
    rf"(?:(?P<stem>.+?)_)??(?:(?P<error>{_ERROR_COLUMN})|(?P<flag>{_FLAG_COLUMN})"
    rf"|(?P<reason>{_REASON_COLUMN}|status))"
)
# The stem may also come last, as in `reason_faithfulness`.
_STEM_LAST = re.compile(r"(reason|error|explanation)_(?!message|msg|code)(.+)")
# With one of these stems, as in `judge_error`, a remark does not say which score it is about.
_VAGUE_STEMS = ("", "eval", "evaluation", "judge", "metric", "grader")
# What a remark says when nothing failed.
_ALL_IS_WELL = {"false", "0", "0.0", "no", "none", "null", "nan", "n/a", "-", "–", "—", "ok"}
_ALL_IS_WELL |= {"n", "no error", "no errors", "success", "nein", "non", "falsch", "faux", "falso"}
# How an error message begins. The pattern is narrow, because a judge's own reason may speak of an
# error too: "Factual error: …", "Failed to mention …".
_ERROR_TEXT = re.compile(
    # "openai.RateLimitError", "Traceback (most recent call last)"
    r"\W{0,3}(?:(?-i:(?:\w+\.)*[A-Z]\w+(?:Error|Exception))\b|Traceback \("
    # "API error: …", "Error code: 429", "Timeout", "Exception while scoring"
    r"|(?:(?:api|http|llm|model|judge|grader|metric|scoring|eval|evaluation|json|parse|parsing"
    r"|request|connection|server|internal|unexpected|validation|call) ){0,2}"
    r"(?:(?:error|exception|timeout|timed out)(?: code)?\s*(?:[:(\]]|\d{3}\b|\.?$)"
    r"|(?:error|exception) (?:during|while|occurred|calling|parsing|evaluating|in evaluat))"
    # "Judge call failed", "Could not parse the reply", "Rate limit reached", "Skipped."
    r"|(?:api|llm|judge|grader|scoring|evaluation|parsing|request|call) (?:call )?failed"
    r"|(?:failed to|could not|unable to) (?:parse|evaluate|score|grade|call(?! out)|connect"
    r"|extract json)"
    r"|an error occurred|rate limit(?:ed| exceeded| reached)|too many requests|invalid json"
    r"|(?:errored|skipped|not evaluated)\.?$"
    # "Fehler: …", and the same in other languages
    r"|(?:fehler|erreur|errore|erro|fout|błąd|hata|lỗi|ошибка|错误|錯誤|エラー|오류) ?(?:[:：]|$))",
    re.IGNORECASE,
)
# A text that goes on to judge the answer is a verdict, however it begins:
# "Error: the answer states a price that is not in the context."
_VERDICT = re.compile(
    r"\b(?:(?:answer|response|context|chunks?|claims?) (?:say|state|claim|omit|invent|mention)s?"
    r"|(?:in|by|from|to|of) the (?:context|chunks|sources)(?! window| length)|(?:in|to) the answer"
    r"|the answer (?:is (?!empty|missing|too long|null|none)\w+|recommends)"
    r"|contradict\w+|factual|(?<!went )wrong(?! api| key| type| format))\b",
    re.IGNORECASE,
)
_QUOTES_A_REPLY = re.compile(r"pars(e|ing)|[{]", re.IGNORECASE)


def is_failure_word(value: Any) -> bool:
    """Whether a cell that should hold a number says that there is none, as `timeout` does."""
    if not isinstance(value, str):
        return False
    beginning = value[:_CHARACTERS_TO_SEARCH]
    return value.strip().lower() in ("failed", "err") or bool(_ERROR_TEXT.match(beginning))


def is_failure_number(number: float) -> bool:
    """True of -1 and -999. A cosine of -1 would take opposite vectors, which no two texts have."""
    return number <= -1 and number % 1 == 0


def failures_in(values: Mapping[str, Any]) -> Failures:
    failures = {}
    for column, value in values.items():
        remark = _as_remark(column)
        if remark is None or is_blank(value) or str(value).strip().lower() in _ALL_IS_WELL:
            continue
        stem, kind = remark
        # A plain `error`, with no stem, may only say that a score was under its threshold.
        # So it counts only if it reads like an error message, as a reason does.
        is_scores_error = kind == "error" and stem and not _is_about_the_answer(column, value)
        if kind == "flag" or is_scores_error or _is_error_message(str(value)):
            failures[stem] = column
    return failures


def column_reporting(failures: Failures, score_column: str, score: float | None) -> str | None:
    """The remark that says that this score failed. A remark with no stem explains only a zero."""
    if not failures:
        return None
    score_stem = _stem_of(score_column)
    for failed_stem, remark_column in failures.items():
        if failed_stem and _is_same_score(score_stem, failed_stem):
            return remark_column
    return failures.get("") if score == 0 else None


def _is_error_message(text: str) -> bool:
    beginning = text[:_CHARACTERS_TO_SEARCH]
    if not _ERROR_TEXT.match(beginning):
        return False
    # A parser's message may quote the judge's reply, verdict and all.
    return bool(_QUOTES_A_REPLY.search(beginning)) or not _VERDICT.search(beginning)


def _is_about_the_answer(column: str, value: Any) -> bool:
    """Whether a column such as `faithfulness_error` holds a finding, and not the judge's failure.

    It may hold a verdict in words, a distance from a label such as 0.25, or a count of `…_errors`.
    """
    try:
        number = number_in(value, is_cells=True)
    except ValueError:
        beginning = str(value)[:_CHARACTERS_TO_SEARCH]
        return bool(_VERDICT.search(beginning)) and not _is_error_message(beginning)
    return number is not None and (-1 < number < 1 or plain_name(column).endswith("errors"))


def _is_same_score(score_stem: str, remark_stem: str) -> bool:
    """`faithfulness_error` is also about `ragas_faithfulness` and `scores.faithfulness`."""
    if not score_stem.endswith(f"_{remark_stem}"):
        return score_stem == remark_stem
    prefix = score_stem.removesuffix(f"_{remark_stem}")
    return prefix in ("ragas", "deepeval", "score", "scores", "metrics")


@lru_cache(maxsize=4096)
def _stem_of(name: str) -> str:
    return _SCORE_SUFFIX.sub("", plain_name(name))


@lru_cache(maxsize=4096)
def _as_remark(column: str) -> tuple[str, str] | None:
    """The stem and the kind (`error`, `flag` or `reason`), if the column is named like a remark."""
    name = plain_name(column)
    if name == "message":  # With no score in its name, this is what a user wrote.
        return None
    if stem_last := _STEM_LAST.fullmatch(name):
        name = f"{stem_last[2]}_{stem_last[1]}"
    match = _REMARK.fullmatch(name)
    if not match:
        return None
    stem, kind = _stem_of(match["stem"] or ""), str(match.lastgroup)
    if stem in _VAGUE_STEMS:
        stem = ""
    return stem, kind
