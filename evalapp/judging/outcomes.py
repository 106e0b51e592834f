"""How a score ended: what the framework returned, and what we found when we checked that."""

from enum import StrEnum


class Returned(StrEnum):
    NUMBER = "number"
    NAN = "nan"
    ERROR = "error"


class Outcome(StrEnum):
    SCORED = "scored"
    INVALID_JSON = "invalid_json"
    TRUNCATED = "truncated"
    REFUSAL = "refusal"
    NO_CLAIMS = "no_claims"
    VERDICT_MISMATCH = "verdict_mismatch"
    MODE_FALLBACK = "mode_fallback"
    MISSING_FIELD = "missing_field"
    UNSAFE_TEXT = "unsafe_text"
    AUTH = "auth"
    QUOTA = "quota"
    RATE_LIMITED = "rate_limited"
    TIMEOUT = "timeout"
    CONTEXT_TOO_LONG = "context_too_long"
    PROVIDER_ERROR = "provider_error"
    UNKNOWN = "unknown"


# A run reuses a judge's failures too. Otherwise it could be repeated until they were gone.
REUSABLE = (
    Outcome.SCORED,
    Outcome.INVALID_JSON,
    Outcome.TRUNCATED,
    Outcome.REFUSAL,
    Outcome.NO_CLAIMS,
    Outcome.VERDICT_MISMATCH,
)

# After one of these no other row can succeed either, so the run pauses.
BLOCKING = (Outcome.AUTH, Outcome.QUOTA)

MEANING = {
    Outcome.SCORED: "The number is backed by what the judge said.",
    Outcome.INVALID_JSON: "The judge's reply was not JSON of the shape asked for.",
    Outcome.TRUNCATED: "The judge's reply was cut off at the token limit.",
    Outcome.REFUSAL: "The judge declined to answer.",
    Outcome.NO_CLAIMS: "The judge found nothing to judge.",
    Outcome.VERDICT_MISMATCH: "The judge's verdicts do not pair up with the claims or chunks.",
    Outcome.MODE_FALLBACK: "The framework ran in another mode than the pinned one.",
    Outcome.MISSING_FIELD: "The row lacks something that the metric needs. No judge was asked.",
    Outcome.UNSAFE_TEXT: "The row holds text that the framework would act on.",
    Outcome.AUTH: "The provider refused the key.",
    Outcome.QUOTA: "The provider's quota is used up.",
    Outcome.RATE_LIMITED: "The provider kept asking for fewer requests.",
    Outcome.TIMEOUT: "The provider did not answer in time.",
    Outcome.CONTEXT_TOO_LONG: "The row is too long for the judge's model, server or account.",
    Outcome.PROVIDER_ERROR: "The provider could not be reached, or answered with an error.",
    Outcome.UNKNOWN: "There is no number, and the cause is not known.",
}


def error_text(outcome: str, stored: str | None) -> str:
    """The stored error, or else the meaning of the outcome. Empty for a usable score."""
    return "" if outcome == Outcome.SCORED else stored or MEANING[Outcome(outcome)]


class CannotRun(Exception):
    """No row of the run can succeed until someone acts, so the run pauses with this message."""
