"""Says why a pin cannot run without evalapp."""

from evalapp.judging.metrics.declaration import (
    DEEPEVAL,
    RAGAS,
    RAGAS_LEGACY,
    RAGAS_LEGACY_TEXT,
    Helper,
)
from evalapp.judging.models import Judge, Pin


def why_it_cannot_travel(pin: Pin) -> str | None:
    """The reason and the cure, or None if a module can hold the pin."""
    metric = pin.metric
    if pin.is_external:
        return (
            "Its scores were imported, so evalapp knows neither their judge nor their prompts. "
            "Score the rows with a judge here, and take that pin."
        )
    if metric is None:
        return "This version of evalapp does not know its metric."
    if not metric.travels:
        return (
            "Its metric takes a conversation or tool calls, and a module scores only a question, "
            "an answer and their chunks. Check releases with `evalapp gate`."
        )
    if metric.family == RAGAS_LEGACY_TEXT:
        return f"It takes a LangChain model. Score with ragas.{metric.name}, and take that pin."
    kind = pin.definition["judge"].get("kind")
    if kind == Judge.Kind.RECORDING:
        return (
            "Its judge is a recording, which cannot judge new answers. "
            "Score the rows with a chat model, and take that pin."
        )
    if kind == Judge.Kind.LOCAL:
        return (
            "Its judge is `local`, which is part of evalapp. "
            "Score the rows with a chat model, or check releases with `evalapp gate`."
        )
    helper = metric.helper(pin.options)
    if helper and pin.definition.get(helper, {}).get("kind") in (None, Judge.Kind.LOCAL):
        model = "embedding model" if helper == Helper.EMBEDDINGS else "System One model"
        return (
            f"Its {model} is `local`, which is part of evalapp. Score the rows with the option "
            f"{helper}=NAME, or check releases with `evalapp gate`."
        )
    if metric.classifier:
        return (
            "evalapp runs its classifier at a fixed revision, and Ragas alone would download the "
            "latest. Check releases with `evalapp gate`."
        )
    if metric.family not in (RAGAS, RAGAS_LEGACY, DEEPEVAL):
        return "It is the mean of five metrics of Ragas. Take the pins of those that you need."
    return None
