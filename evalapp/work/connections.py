"""A worker's threads mostly wait for a judge, so they share a few connections.

PostgreSQL takes 100 by default, which three workers with one for each thread would use up.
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


def let_go() -> None:
    """Before a long wait: a shared connection goes back, and a broken one is dropped."""
    if not connection.in_atomic_block:
        close_old_connections()
