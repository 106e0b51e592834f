from pydantic import ValidationError


class InputError(Exception):
    """Something that the user can put right. The message is shown to them as it is."""


def explain(error: ValidationError) -> str:
    """The first fault that pydantic found, as `claims[0].labels[1].verdict: why`."""
    fault = error.errors(include_url=False)[0]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    why = fault["msg"].removeprefix("Value error, ")
    if fault["type"] in ("enum", "literal_error"):
        why += f", not {str(fault['input'])[:40]!r}"
    return f"{path.lstrip('.')}: {why}" if path else why
