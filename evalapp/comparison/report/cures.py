"""Finds the pin that would remove the definition part of a gap."""

from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.judging.models import Pin
from labeling.errors import InputError


def without_definition(pin: Pin) -> str:
    """That pin's spec. It is empty if no option brings the formula nearer to the oracle's."""
    try:
        metric, options = parse_spec(pin.spec)
    except InputError:  # an imported pin's spec may be any text
        return ""
    cured = metric.label_formula.nearest_to_oracle(options)
    return "" if cured == options else write_spec(metric, cured)
