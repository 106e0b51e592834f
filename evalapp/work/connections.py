"""Lets a worker's threads share a few database connections, since they mostly wait for a judge.

PostgreSQL accepts 100 by default. Three workers would use them up if each thread had its own.
"""

from django.db import close_old_connections, connection


def share_connections(count: int) -> None:
    """Call it before any thread starts. SQLite's connections cost nothing, and stay as they are."""
    if connection.vendor != "postgresql":
        return
    connection.close()
    # The pool's own check sleeps after each dead connection, and its pauses between attempts to
    # connect grow to minutes. Either would keep a worker idle long after a restart.
    connection.settings_dict.update(CONN_MAX_AGE=0, CONN_HEALTH_CHECKS=False)
    pool = {"min_size": 1, "max_size": count, "timeout": 10, "reconnect_timeout": 3}
    connection.settings_dict["OPTIONS"]["pool"] = pool


def release_connection() -> None:
    """Returns a shared connection to the pool, and drops a broken one. Call it before a wait."""
    if not connection.in_atomic_block:
        close_old_connections()
