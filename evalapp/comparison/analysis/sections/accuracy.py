"""These have moved to `evalapp.stats.accuracy`."""

from evalapp.stats.accuracy import Accuracy, Versus

__all__ = ["Accuracy", "Versus"]
