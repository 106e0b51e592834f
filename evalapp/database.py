"""Reading DATABASE_URL."""

import warnings
from typing import Any

import environ

from labeling.errors import InputError


def database_at(url: str) -> dict[str, Any]:
    """The refusal quotes no part of the URL, which may hold a password."""
    try:
        with warnings.catch_warnings(action="error"):
            database: dict[str, Any] = environ.Env.db_url_config(url)
        engine = database["ENGINE"].rpartition(".")[2]
    except (ValueError, KeyError, Warning):
        engine = None
    if engine not in ("postgresql", "sqlite3"):
        raise InputError(
            "Give DATABASE_URL as postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with any special character in percent-encoding."
        )
    return database
