"""What a worker does for the comparison, beside its runs."""

from collections.abc import Callable

CHORES: tuple[Callable[[], None], ...] = ()
