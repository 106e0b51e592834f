"""What a worker does for the comparison, beside its runs."""

from evalapp.comparison.analysis.caching import refresh_wanted
from evalapp.comparison.trials.drift import recalibrate_finished

CHORES = (refresh_wanted, recalibrate_finished)
