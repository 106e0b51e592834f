"""The comparison's chores, which a worker repeats beside its runs."""

from evalapp.comparison.analysis.caching import refresh_wanted
from evalapp.comparison.trials.drift import recalibrate_finished

CHORES = (refresh_wanted, recalibrate_finished)
