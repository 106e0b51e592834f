"""Reads the verdicts and notes in a filled labelling sheet, whatever program saved it."""

from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from evalapp.files.columns.names import plain_name
from evalapp.files.formats.cells import CellSheet, sheets_of
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.limits import MAX_BYTES
from evalapp.files.formats.sheet_keys import KEY, wording_digest
from evalapp.files.formats.text_file import UTF_8
from evalapp.files.imports.rejects import describe_problems
from evalapp.files.labelling_sheet.subjects import subject_column, tag_of
from evalapp.files.rows.own_tables import KINDS_COLUMN
from labeling.annotation.exchange.records import as_word
from labeling.annotation.labels.evidence import check_verdict
from labeling.errors import InputError
from labeling.oracle.kinds import Kinds, read_kinds
from labeling.oracle.steps import STEPS, Step
from labeling.text.storable import MAX_NAME, Name, Record, Text, make_storable

_KEY = plain_name(KEY)
_KINDS = plain_name(KINDS_COLUMN)
_COLUMNS = (_KEY, "claim", "chunk", "answer", "verdict", "evidence", "note", _KINDS)
_MAX_HEADING = 50  # characters
_MAX_REMARK = 10_000  # characters of a note, or of evidence


class FilledLine(Record):
    place: Name
    key: Name
    verdict: Name = ""  # empty where the line has only a note or evidence
    wording: Name = ""  # the digest of the claim, chunk or answer that stood beside the verdict
    evidence: Text = ""
    note: Text = ""
    kinds: Kinds = []

    @property
    def remarks(self) -> tuple[str, str, list[str]]:
        """All that the line says besides its verdict."""
        return self.note, self.evidence, self.kinds


def read_sheet(path: Path, name: str, encoding: str = UTF_8) -> list[FilledLine]:
    """Refuses the whole sheet if any line is bad. Skips the lines that were left empty."""
    try:
        return _read(path, encoding)
    except (InputError, OSError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        raise InputError(make_storable(f"{name}: {cause}")) from error


def _read(path: Path, encoding: str) -> list[FilledLine]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"a file may have {MAX_BYTES >> 30} GB.")
    lines = [line for sheet in sheets_of(path, encoding, _is_header) for line in _lines(sheet)]
    if not lines:
        raise InputError(f"no line stands under a header that has `verdict` and `{KEY}`.")
    with_verdict: dict[str, FilledLine] = {}  # the first line for each claim, by its key
    remarks, faults = [], []
    for place, cells in lines:
        try:
            line = _parse_line(place, cells)
            if line and line.verdict:
                earlier = with_verdict.setdefault(line.key, line)
                if earlier.verdict != line.verdict:
                    raise InputError(f"{earlier.place} gives the same claim another verdict")
                if earlier.remarks != line.remarks:
                    # The line repeats a verdict, so only its remarks are kept.
                    remarks.append(line.model_copy(update={"verdict": ""}))
            elif line:
                remarks.append(line)
        except InputError as error:
            faults.append(Entry(place, cells, str(error)))
    if faults:
        raise InputError("\n".join(describe_problems(faults)))
    if not (with_verdict or remarks):
        raise InputError("no claim has a verdict yet.")
    return [*with_verdict.values(), *(line for line in remarks if any(line.remarks))]


def _is_header(cells: list[str]) -> bool:
    return {_KEY, "verdict"} <= {plain_name(cell[:_MAX_HEADING]) for cell in cells}


def _lines(sheet: CellSheet) -> Iterator[tuple[str, dict[str, str]]]:
    """The place of each line, and its cells by column."""
    # Someone who sorts the sheet with its header in the range can move the header anywhere.
    rows = list(sheet.rows)
    header = next((cells for _, cells in rows if _is_header(cells)), None)
    if header is None:
        return
    names = [plain_name(cell[:_MAX_HEADING]) for cell in header]
    for number, cells in rows:
        if not _is_header(cells):
            named = zip(names, map(str.strip, cells), strict=False)
            yield sheet.place(number), {name: cell for name, cell in named if name in _COLUMNS}


def _parse_line(place: str, cells: dict[str, str]) -> FilledLine | None:
    verdict = normalize("NFKC", cells.get("verdict", "")).rstrip(".").lower()
    evidence = cells.get("evidence", "")[:_MAX_REMARK]
    note = cells.get("note", "")[:_MAX_REMARK]
    try:
        kinds = read_kinds([make_storable(cells.get(_KINDS, ""))])
    except ValueError as error:
        raise InputError(str(error)) from error
    key = cells.get(_KEY, "").lower()
    # An answer to an own question stays as it was typed, since only the dataset knows its scale.
    verdict = verdict[:MAX_NAME] if tag_of(key) else as_word(verdict)
    if verdict:
        if not key:
            raise InputError(f"it has a verdict, but its `{KEY}` is gone")
        if not tag_of(key):
            check_verdict(STEPS[Step.SUPPORT], verdict)
    elif not (evidence or note or kinds):
        return None
    subject = cells.get(subject_column(key))
    fields = {
        "place": place[:MAX_NAME],
        "key": key[:MAX_NAME],
        "verdict": verdict,
        "wording": wording_digest(subject) if subject else "",
        "evidence": evidence,
        "note": note,
        "kinds": kinds,
    }
    return FilledLine(**make_storable(fields))
