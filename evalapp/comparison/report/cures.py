"""The pin that would remove the definition part of a gap."""

from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.judging.models import Pin
from labeling.errors import InputError

_OF_THE_FORMULA = ("strict_mode", "mode", "beta")


def without_definition(pin: Pin) -> str:
    """Its spec, or nothing if no option brings the formula nearer to the oracle's."""
    try:
        metric, options = parse_spec(pin.spec)
    except InputError:  # an imported pin's spec may be any text
        return ""
    cured = {name: value for name, value in options.items() if name not in _OF_THE_FORMULA}
    if pin.unsupported_passes:
        cured["penalize_ambiguous_claims"] = True
    return "" if cured == options else write_spec(metric, cured)
