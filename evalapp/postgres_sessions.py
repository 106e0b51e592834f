"""Setting up each session with PostgreSQL, which may be behind a pooler such as PgBouncer."""

from typing import Any
from weakref import WeakSet

import psycopg
from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper

from labeling.errors import InputError

# Without these, the server keeps the locks of a machine that has frozen or gone for hours.
# They are set by a statement, because PgBouncer refuses them as options at the start.
_TIMEOUTS = """
    SELECT set_config('idle_in_transaction_session_timeout', %s, false),
        set_config('tcp_keepalives_idle', '30', false),
        set_config('tcp_user_timeout', '60s', false)"""

_prepared: WeakSet[psycopg.Connection[Any]] = WeakSet()
_tried_poolers: set[str] = set()  # Each is tried once, since that takes a second connection.


def prepare(connection: BaseDatabaseWrapper, **_: object) -> None:
    """For `connection_created`, which a worker's pool sends each time that it lends a session."""
    if connection.vendor != "postgresql" or (session := connection.connection) in _prepared:
        return
    with connection.wrap_database_errors:
        # A pooler makes up the process id that it tells a client.
        is_pooled = _process_of(session) != session.info.backend_pid
        if is_pooled and not _keeps_sessions(connection):
            connection.close()
            raise InputError(
                "DATABASE_URL leads to a pooler that shares sessions between clients, and "
                "evalapp's locks need their own. Set PgBouncer's pool_mode to session, or "
                "connect to PostgreSQL directly."
            )
        if "options" not in connection.settings_dict["OPTIONS"]:  # The URL's own options win.
            session.execute(_TIMEOUTS, [f"{2 * settings.LEASE:.0f}s"])
    _prepared.add(session)


def _keeps_sessions(connection: BaseDatabaseWrapper) -> bool:
    """Whether two clients of the pooler each keep a process of the server to themselves."""
    first = connection.connection
    if first.info.dsn in _tried_poolers:
        return True
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as second:
        # The turns are uneven, so that a pooler which takes its sessions in rotation shows too.
        turns = [first, first, second, second, first, second]
        processes = [_process_of(client) for client in turns]
    if not len(set(processes)) == len(set(zip(turns, processes, strict=True))) == 2:
        return False
    _tried_poolers.add(first.info.dsn)
    return True


def _process_of(session: psycopg.Connection[Any]) -> int:
    ((process,),) = session.execute("SELECT pg_backend_pid()").fetchall()
    return int(process)
