"""Reads the fields of one row, such as its question and chunks, from the columns that hold them."""

import re
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from evalapp.files.columns import messages
from evalapp.files.columns.chunks import chunks_in, chunks_in_numbered_column
from evalapp.files.columns.layout import REQUIRED_FIELDS, Layout
from evalapp.files.columns.names import SURE_NAMES, known_name
from evalapp.files.columns.paths import is_doubtful_answer
from evalapp.files.columns.tool_columns import take_tool_columns
from evalapp.files.formats.cell_text import MAX_CELL
from evalapp.files.formats.entries import Entry, NumberCell, Warn, as_shown, is_blank, quote_names
from evalapp.files.formats.literals import is_prose, parse_printed
from evalapp.files.formats.values import as_text, is_count, is_list_of_texts, is_plain_list
from labeling.datasets.rows import MessageRecord
from labeling.errors import InputError
from labeling.text.messages import Message, sources_of, split_off_calls

# Under a name such as `target` or `document`, `pass` is a class and `faq.pdf` is a source.
_CLASS_OR_SOURCE = re.compile(
    r"true|false|pass|fail|[01](\.0)?|https?://\S+|[^\n]{1,100}\.(pdf|md|txt|html?|docx?)", re.I
)
# Up to three words that are no sentence, such as "Pricing FAQ". Chinese and Japanese never match,
# because they say much in a few characters, and without spaces.
_FEW_WORDS = re.compile(r"[^\s\[{\u3000-\u9fff]{1,20}(?: [^\s\u3000-\u9fff]{1,20}){0,2}(?<![.!?])")
_PLAIN_WORDS = ("conversation_id", "labelled_against")


class FieldReader:
    """Reads one entry. The layout went by names alone, so a value may still overrule a guess."""

    def __init__(self, entry: Entry, layout: Layout, chunk_separator: str, warn: Warn) -> None:
        self._entry = entry
        self._values: dict[str, Any] = entry.content
        self._layout = layout
        self._chunk_separator = chunk_separator
        self._warn = warn
        self._row: dict[str, Any] = {}
        self._extra_values = {column: self._values[column] for column in layout.others}

    def read(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The row's values by field, and the values of all other columns by column."""
        if self._entry.is_cells:
            self._extra_values = {
                name: parse_printed(cell) for name, cell in self._extra_values.items()
            }
            if MAX_CELL in map(len, self._values.values()):
                self._warn(
                    "A cell has 32,767 characters, so Excel's limit has probably cut it short"
                )
        for column, field in self._layout.rivals.items():
            self._check_rival(column, field)
        for field, columns in self._layout.row_fields.items():
            value = self._values[columns[0]]
            if field in self._layout.lone_texts and is_prose(value):
                self._row[field] = value
            else:
                self._read_field(field, columns)
        if self._layout.last_resorts:
            self._warn_of_short_reference()
        self._unpack_messages_in_question()
        if self._layout.tool_columns:
            take_tool_columns(self._row, self._extra_values, self._layout, self._warn)
        if self._entry.is_exported:
            self._drop_results_among_chunks()
        return self._row, self._extra_values

    def _check_rival(self, column: str, field: str) -> None:
        """Warns of a column such as `output` beside `answer`, if it holds something else."""
        is_left_out = column in self._layout.left_out
        if is_left_out:
            del self._extra_values[column]
        value = self._values[column]
        holders = {name: self._values[name] for name in self._layout.fields.get(field, ())}
        if is_blank(value) or value in holders.values():
            return
        # In a file with `answer` and `output` but no reference, `answer` is often the reference.
        # A warning is too little for that, so `_agreed_value` raises and the user has to choose.
        has_reference = "reference" in self._layout.fields
        if field == "answer" and not has_reference and not is_doubtful_answer(column):
            _agreed_value(field, holders | {column: value})
        if is_left_out:
            self._warn(
                f"`{column}` was left out. If it holds the retrieved chunks, map {field}={column}"
            )
        else:
            self._warn(f"`{column}` could also be the {field}. If it is, map {field}={column}")

    def _read_field(self, field: str, columns: list[str]) -> None:
        if columns[0] in self._layout.last_resorts and self._is_tag_after_all(field, columns[0]):
            self._extra_values[columns[0]] = self._values[columns[0]]
        elif field == "contexts":
            self._row[field] = self._exported_chunks(columns[0]) or self._read_chunks(columns)
        elif field in _PLAIN_WORDS:
            self._read_plain_word(field, columns[0])
        elif field in SURE_NAMES:
            self._row[field] = self._read_text(field, columns)
        elif self._entry.is_cells:
            self._read_printed_field(field, columns[0])
        elif len(columns) == 1:
            self._row[field] = self._values[columns[0]]
        else:
            values = {column: self._values[column] for column in columns}
            self._row[field] = _agreed_value(field, values)

    def _is_tag_after_all(self, field: str, column: str) -> bool:
        """Whether a last resort such as `document` holds only a title, a file's name or a class."""
        if field not in ("contexts", "reference"):
            return False
        value = self._values[column]
        if field == "contexts" and _has_few_words(value):  # A few words may well be a reference.
            return True
        return bool(_CLASS_OR_SOURCE.fullmatch(as_text(value)))

    def _exported_chunks(self, column: str) -> list[str]:
        """The chunks of evalapp's own export, which are not interpreted. Empty for other files."""
        if not self._entry.is_exported:
            return []
        chunks = self._parse_if_cell(self._values[column])
        return chunks if is_list_of_texts(chunks) else []

    def _read_chunks(self, columns: list[str]) -> Any:
        values = {column: as_shown(self._values[column]) for column in columns}
        if self._layout.has_column_per_chunk:
            parts = (chunks_in_numbered_column(values[column]) for column in columns)
            return [chunk for part in parts for chunk in part]
        chunks_by_column = {}
        for column, value in values.items():
            chunks = chunks_in(value, column, self._chunk_separator, self._warn)
            is_guessed = column in self._layout.guessed
            if is_guessed and (is_count(value) or not is_plain_list(chunks or [])):
                # `retrieved_docs` may as well say how many there were, or which: 5, [{"id": 7}].
                chunks = []
                self._extra_values[column] = value
            elif is_count(value):
                self._warn(f"`{column}` is a number, which was read as the text of one chunk")
            chunks_by_column[column] = chunks
        return _agreed_value("contexts", chunks_by_column)

    def _read_text(self, field: str, columns: list[str]) -> Any:
        """The id, question, answer, reference or RAG version."""
        texts = {column: self._text_in(column, field) for column in columns}
        value = _agreed_value(field, texts)
        if field == "answer" and is_plain_list(value) and len(value) == 1:  # ["At 08:15."]
            value = value[0]
        if field == "id" and type(value) is float and value.is_integer():
            return int(value)  # pandas makes floats of a column with a gap in it.
        if value is None and field in REQUIRED_FIELDS:
            return ""
        return as_text(value) if isinstance(value, bool) else value

    def _text_in(self, column: str, field: str) -> Any:
        value = self._values[column]
        if isinstance(value, NumberCell) and value.shown is None and field != "id":
            self._warn(
                f"`{column}` is a number, and its format is not read from an .xls file: "
                "15% reads as 0.15. To keep the format, save the file as .xlsx"
            )
        value = as_shown(value)
        if field in ("answer", "reference") and not self._is_exported_text(value):
            value = messages.reply_in(value)
        if field == "reference":
            value = self._join_references(value, column)
        return value

    def _join_references(self, value: Any, column: str) -> Any:
        """Old Ragas has a list, `ground_truths`, whose items become the lines of one reference."""
        references = self._parse_if_cell(value)
        if not is_plain_list(references):
            return value
        # Under a name in the singular, a cell such as `["red", "blue"]` may be the right answer.
        is_one_answer = (
            self._entry.is_cells and len(references) > 1 and not known_name(column).endswith("s")
        )
        return value if is_one_answer else as_text(references, "\n")

    def _read_plain_word(self, field: str, column: str) -> None:
        value = as_shown(self._values[column])
        if isinstance(value, list | dict):
            self._extra_values[column] = value
        elif not is_blank(value):
            self._row[field] = as_text(value)
            # The column serves as a tag too, by which a lead can list one conversation's rows.
            if field == "conversation_id" and not (self._entry.is_exported or self._entry.is_turn):
                self._extra_values[column] = value

    def _read_printed_field(self, field: str, column: str) -> None:
        """A table's `claims` may be the row format's list, printed, or only a count such as 3."""
        value = parse_printed(self._values[column])
        if isinstance(value, list | dict) or field == "tags":
            self._row[field] = value
        else:
            self._extra_values[column] = value

    def _warn_of_short_reference(self) -> None:
        if not self._row.get("reference"):
            return
        for column in self._layout.fields["reference"]:
            if column in self._layout.last_resorts and _has_few_words(self._values[column]):
                self._warn(
                    f"`{column}` was read as the reference, though it has only a few words. "
                    "If it is no reference, read it as a tag"
                )

    def _unpack_messages_in_question(self) -> None:
        """A question may be a whole chat: `[{"role": "user", "content": "When?"}]`."""
        question = self._row["question"]
        answer = self._values[self._layout.fields["answer"][0]]
        if is_prose(question) and is_prose(answer):
            return
        context: list[Message] = []
        if not self._is_exported_text(question) and (turns := messages.turns_in(question)):
            self._row["question"], context = messages.question_in(turns, self._warn)
        if not self._is_exported_text(answer) and (calls := messages.calls_before_reply(answer)):
            new_calls = [call for call in calls if call not in split_off_calls(context)[1]]
            context = messages.kept_of(context + new_calls, self._warn)
        if context and not self._row.get("unscored_context"):
            self._row["unscored_context"] = [message.as_json() for message in context]

    def _drop_results_among_chunks(self) -> None:
        """An export for a framework lists the results of tools after the chunks."""
        chunks, context = self._row.get("contexts", []), self._row.get("unscored_context")
        if not (context and is_list_of_texts(chunks)):
            return
        with suppress(TypeError, ValidationError):  # Validating the row will name the fault.
            calls = [MessageRecord.model_validate(message).as_message() for message in context]
            results = {source.with_call for source in sources_of([], calls)}
            own = [chunk for chunk in chunks if chunk not in results]
            if [source.with_call for source in sources_of(own, calls)] == chunks:
                self._row["contexts"] = own

    def _is_exported_text(self, value: Any) -> bool:
        """A stored text may look like a chat message, and must still come back as it was."""
        return (self._entry.is_exported or self._entry.is_turn) and isinstance(value, str)

    def _parse_if_cell(self, value: Any) -> Any:
        return parse_printed(value) if self._entry.is_cells else value


def _has_few_words(value: Any) -> bool:
    if isinstance(value, list | dict) or is_blank(value):
        return False
    return bool(_FEW_WORDS.fullmatch(as_text(value)))


def _agreed_value(field: str, values_by_column: dict[str, Any]) -> Any:
    """The value of a field that several columns may hold. Raises InputError if they differ."""
    values = list(values_by_column.values())
    if len(values) == 1:
        return values[0]
    filled = {column: value for column, value in values_by_column.items() if not is_blank(value)}
    first_value = next(iter(filled.values()), values[0])
    if any(value != first_value for value in filled.values()):
        raise InputError(
            f"{quote_names(filled)} could each be the {field}. Choose one: map {field}=COLUMN"
        )
    return first_value
