"""Gives rows their earlier turns from a second file, which lists them by the rows' ids."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from evalapp.files.columns.messages import kept_of, messages_in, turns_in
from evalapp.files.formats.entries import Entry, Notes
from labeling.datasets.conversations import name_by_questions
from labeling.errors import InputError
from labeling.text.messages import Message

MAX_BYTES = 256 * 2**20  # The whole file is read into memory.
_SHAPE = 'one JSON object with a list of messages under each id, such as {"q2": [{"role": …}]}'


class EarlierTurns:
    def __init__(self, path: Path) -> None:
        self._name = path.name
        self._by_id = {key: _messages(path, key, turns) for key, turns in _load(path).items()}
        # A first turn has no earlier ones, so only its question leads to its conversation.
        self._names_by_opening: dict[str, str] = {}
        for messages in self._by_id.values():
            questions = [message.text for message in messages if message.role == "user"]
            if len(questions) > 1:
                self._names_by_opening.setdefault(questions[0], name_by_questions(questions))

    def add_to(self, row: dict[str, Any], entry: Entry, notes: Notes) -> None:
        """The row has the keys of the row format, and is not validated yet."""
        messages = self._by_id.get(str(row.get("id", "")).strip())
        if messages is None:
            notes.add(f"{self._name} lists no turns under the row's id", entry.place)
            return
        own = row.get("unscored_context") or []
        if not isinstance(own, list) or any(_is_said(message) for message in own):
            raise InputError(f"it has earlier turns of its own, and {self._name} lists some too")
        kept = kept_of(messages, partial(notes.add, place=entry.place))
        row["unscored_context"] = [*(message.as_json() for message in kept), *own]
        question = str(row["question"])
        questions = [message.text for message in messages if message.role == "user"]
        name = None if questions else self._names_by_opening.get(question)
        row.setdefault("conversation_id", name or name_by_questions([*questions, question]))


def _is_said(message: Any) -> bool:
    return not isinstance(message, dict) or message.get("role") != "tool"


def _load(path: Path) -> dict[str, Any]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} must be a file of at most {MAX_BYTES >> 20} MB.")
        by_id = json.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not JSON in UTF-8. It takes {_SHAPE}.") from error
    if not isinstance(by_id, dict):
        raise InputError(f"{path.name} takes {_SHAPE}.")
    return by_id


def _messages(path: Path, key: str, turns: Any) -> list[Message]:
    if turns and not turns_in(turns):
        raise InputError(f"{path.name} has no list of messages under one of its ids: {key[:60]!r}.")
    return messages_in(turns)
