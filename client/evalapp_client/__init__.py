"""The Python client of evalapp. Start with `Client(url, token).dataset(name)`."""

from evalapp_client.client import Client
from evalapp_client.dataset import Dataset
from evalapp_client.errors import (
    ApiError,
    EvalappError,
    Fault,
    NotFinished,
    PushError,
    Unreachable,
    WaitTimeout,
)
from evalapp_client.pushing import Pushed
from evalapp_client.records import Records
from evalapp_client.runs import Run

__all__ = [
    "ApiError",
    "Client",
    "Dataset",
    "EvalappError",
    "Fault",
    "NotFinished",
    "PushError",
    "Pushed",
    "Records",
    "Run",
    "Unreachable",
    "WaitTimeout",
]
