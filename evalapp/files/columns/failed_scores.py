"""The signs by which scripts and evaluation tools say that a number is no score.

Many write 0.0 or -1 where the judge failed, and tell the truth only in a column beside it.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from evalapp.files.columns.names import plain_name
from evalapp.files.formats.entries import is_blank
from evalapp.files.formats.values import number_in

_SUFFIX = re.compile(r"_(score|value)$")
_ERROR_COLUMN = "error|errors|error_message|error_msg|error_code|exception|invalid_reason"
_FLAG_COLUMN = "scoring_failed|invalid_result|grader_error|errored|is_error|has_error|skipped"
_REASON_COLUMN = "reason|reasoning|explanation|rationale|justification|comment|feedback|message"
_REMARK = re.compile(
    rf"(?:(?P<stem>.+?)_)??(?:(?P<error>{_ERROR_COLUMN})|(?P<flag>{_FLAG_COLUMN})"
    rf"|(?P<reason>{_REASON_COLUMN}|status))"
)
_ANY_SCORE = ("", "eval", "evaluation", "judge", "metric", "grader")
_NOTHING = {"false", "0", "0.0", "no", "none", "null", "nan", "n/a", "-", "–", "—", "ok"}
_NOTHING |= {"n", "no error", "no errors", "success", "nein", "non", "falsch", "faux", "falso"}
# A judge's own reason may speak of an error too: "Factual error: …", "Failed to mention …".
_ERROR_TEXT = re.compile(
    r"\W{0,3}(?:(?-i:(?:\w+\.)*[A-Z]\w+(?:Error|Exception))\b|Traceback \("
    r"|(?:(?:api|http|llm|model|judge|grader|metric|scoring|eval|evaluation|json|parse|parsing"
    r"|request|connection|server|internal|unexpected|validation|call) ){0,2}"
    r"(?:(?:error|exception|timeout|timed out)(?: code)?\s*(?:[:(\]]|\d{3}\b|\.?$)"
    r"|(?:error|exception) (?:during|while|occurred|calling|parsing|evaluating|in evaluat))"
    r"|(?:api|llm|judge|grader|scoring|evaluation|parsing|request|call) (?:call )?failed"
    r"|(?:failed to|could not|unable to) (?:parse|evaluate|score|grade|call(?! out)|connect"
    r"|extract json)"
    r"|an error occurred|rate limit(?:ed| exceeded| reached)|too many requests|invalid json"
    r"|(?:errored|skipped|not evaluated)\.?$"
    r"|(?:fehler|erreur|errore|erro|fout|błąd|hata|lỗi|ошибка|错误|錯誤|エラー|오류) ?(?:[:：]|$))",
    re.IGNORECASE,
)
# A text that goes on to judge the answer is a verdict, however it begins.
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
    return value.strip().lower() in ("failed", "err") or bool(_ERROR_TEXT.match(value[:200]))


def is_failure_number(number: float | None) -> bool:
    """-1 or -999. Only opposite vectors would have a cosine of -1, and no two texts do."""
    return number is not None and number <= -1 and number % 1 == 0


def failures_in(values: Mapping[str, Any]) -> dict[str, str]:
    """The columns of a row that report a failure, by the `stem_of` the score that failed.

    The stem is empty for a column such as `error`, which does not say what failed.
    """
    failures = {}
    for column, value in values.items():
        remark = _remark(column)
        if remark is None or is_blank(value) or str(value).strip().lower() in _NOTHING:
            continue
        stem, kind = remark
        # A row's own `error` may only say that a score was under its threshold.
        is_sure = kind == "flag" or (kind == "error" and stem and not _is_a_finding(column, value))
        if is_sure or _is_error_message(str(value)):
            failures[stem] = column
    return failures


def _is_error_message(text: str) -> bool:
    beginning = text[:200]
    if not _ERROR_TEXT.match(beginning):
        return False
    # A parser's message may quote the judge's reply, verdict and all.
    return bool(_QUOTES_A_REPLY.search(beginning)) or not _VERDICT.search(beginning)


def _is_a_finding(column: str, value: Any) -> bool:
    """`faithfulness_error` may hold the distance from a label, or the answer's own faults."""
    try:
        number = number_in(value, is_cells=True)
    except ValueError:
        return bool(_VERDICT.search(str(value)[:200])) and not _is_error_message(str(value))
    return number is not None and (-1 < number < 1 or plain_name(column).endswith("errors"))


def column_reporting(failures: Mapping[str, str], column: str, number: float | None) -> str | None:
    """The one of `failures` that is about this score. An unnamed failure explains only a zero."""
    if not failures:
        return None
    stem = stem_of(column)
    for failed, reporter in failures.items():
        if failed and (stem == failed or (stem.endswith(f"_{failed}") and _is_tool(stem, failed))):
            return reporter
    return failures.get("") if number == 0 else None


def _is_tool(stem: str, metric: str) -> bool:
    """Whether `faithfulness_error` could be about `ragas_faithfulness` or `scores.faithfulness`."""
    return stem.removesuffix(f"_{metric}") in ("ragas", "deepeval", "score", "scores", "metrics")


@lru_cache(maxsize=4096)
def stem_of(column: str) -> str:
    """What `faithfulness_score` and `faithfulness/reason` have in common."""
    return _SUFFIX.sub("", plain_name(column))


@lru_cache(maxsize=4096)
def _remark(column: str) -> tuple[str, str] | None:
    name = plain_name(column)
    if reversed_name := re.fullmatch(r"(reason|error|explanation)_(?!message|msg|code)(.+)", name):
        name = f"{reversed_name[2]}_{reversed_name[1]}"
    if not (match := _REMARK.fullmatch(name)):
        return None
    if name == "message":  # With no score in its name, this is what a user wrote.
        return None
    stem = stem_of(match["stem"] or "")
    return "" if stem in _ANY_SCORE else stem, str(match.lastgroup)
