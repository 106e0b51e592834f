"""Hides the environment variables that could change a score or let a framework use the network."""

import os
import re
import threading

from evalapp.judging.metrics.installed import read_installed

# Each of these can change a score, or send rows to another host.
_PREFIXES = (
    "CONFIDENT_",
    "DEEPEVAL_",
    "INSTRUCTOR_",
    "LANGCHAIN_",
    "LANGSMITH_",
    "OPENAI_",
    "RAGAS_",
    "TYPESAFE_",
)
_FIXED = {
    "RAGAS_DO_NOT_TRACK": "true",  # it does not take "1"
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "DEEPEVAL_DISABLE_LEGACY_KEYFILE": "1",
    # Our own transport retries and keeps the deadlines.
    "DEEPEVAL_RETRY_MAX_ATTEMPTS": "1",
    "DEEPEVAL_DISABLE_TIMEOUTS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}
_set_aside: dict[str, str] = {}

# Threads that import large packages at once can be handed each other's half-made modules.
importing = threading.RLock()


def seal() -> None:
    """Call before a framework is imported: both read the environment then."""
    # DeepEval has settings with no prefix, such as TEMPERATURE, and stops at a value it dislikes.
    source = read_installed("deepeval/config/settings.py")
    settings = set(re.findall(r"^    ([A-Z][A-Z0-9_]+):", source, re.MULTILINE)) - {"PYTHONPATH"}
    for name in list(os.environ):
        if name.upper().startswith(_PREFIXES) or name.upper() in settings:
            _set_aside.setdefault(name, os.environ.pop(name))
    os.environ.update(_FIXED)


def read_variable(name: str) -> str:
    """A variable as the user set it. A judge's key is often in OPENAI_API_KEY."""
    return os.environ.get(name) or _set_aside.get(name, "")
