"""Tells the marks that belong to plain text from those that are Markdown.

Nothing says whether an answer or a chunk is Markdown. Where a mark could be either, it stays:
a stray mark is harmless, and a missing one changes what the text says.
"""

import re

_MAX_COLUMNS = 40
_GERMAN_MONTH = (
    r"(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|September|Oktober|November|Dezember)\b"
)
# The parser is kept from seeing the group `mark`.
_LITERAL_AT_LINE_START = re.compile(
    r"^[ \t]*+(?P<mark>"
    r"\d{4,}[.)]"  # A year starts no list.
    rf"|\d\d?\.(?= {_GERMAN_MONTH})"
    r"|\d+[.)](?=[ \t]*\r?$)"  # The number is all that the line says.
    r"|>(?= ?[\d=$€£])|>>>"  # "> 5 mg" and Python's prompt quote nothing.
    r"|\+(?= \d)"
    r"|#(?= [a-z])"  # This is "# of users" or a comment.
    r"|~{4,}"  # This underlines a title.
    # The parser would fill every short row of so wide a table with empty cells.
    rf"|\|?(?:[ \t:]*+-[ \t:-]*+\|){{{_MAX_COLUMNS},}}"
    r")",
    re.MULTILINE,
)
_LITERAL_ANYWHERE = re.compile(
    r"<"  # Without it there is no raw HTML.
    r"|:(?<=\]:)"  # "[1]: Smith" would define a link and vanish.
    r"|\*(?<=\(\*)(?=[\u00a0\d])"  # "(*1724)" gives a year of birth.
    r"|``(?<!```)(?=[^`\n]{1,300}'')"  # Some plain texts open a quotation so.
    r"|:\\[^\s|`*]*+"  # This is a path on Windows.
    r"|\\\\|\\(?![*_|$#`])|\\\*\."
)
_INLINE_MARKS = ("*", "_", "`", "\\", "](")
_ENTITY = re.compile(r"&#?\w+;")
_BULLET = re.compile(r"^([ \t]*+)[•◦▪‣●](?=[ \t])", re.MULTILINE)
# CommonMark lets only the number 1 start a list right under a line of text.
_LATER_NUMBER = re.compile(r"([:.*]\r?\n[ \t]*+)(\d\d?)(?=[.)] )")
_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")
_WESTERN_PUNCTUATION = re.compile("[\u00a0¡«»¿\u2010-\u2027]")
_NOT_PLAIN_ASCII = re.compile(r"[^\t\n\r -~]+")
_ADDRESS = re.compile(r"\]\(\s*<?(?:[a-z][a-z+.-]*:|[/#]|\.\.?/|[\w/-]+\.[a-z]{2,5}\b)", re.I)
_PYTHON_NAME = re.compile(r"__[a-z][a-z0-9_]*__")
_PART_OF_A_FORMULA = re.compile(r"[A-Za-z0-9/)\]}^]")
_SIGN_OF_CODE = re.compile(r"[={}_$]|\w\(|--\w|;$", re.MULTILINE)
_SENTENCE_AT_LINE_END = re.compile(r"\w[.!?。]\s*?$", re.MULTILINE)


def has_no_marks(text: str) -> bool:
    """True only if the text is certain to be nothing but paragraphs."""
    if any(map(text.__contains__, _INLINE_MARKS)) or ("&" in text and _ENTITY.search(text)):
        return False
    return all(line[0].isalpha() for line in text.splitlines() if line)


def for_the_parser(text: str) -> str:
    """An ASCII text of the same length, with a comma in place of each literal mark.

    The parser counts bytes, which in ASCII are code points. It is asked only for the structure,
    and every character that is shown comes from the stored text.
    """
    text = _LONE_CARRIAGE_RETURN.sub("\n", text)
    text = _LITERAL_AT_LINE_START.sub(_hide_mark, text)
    text = _LITERAL_ANYWHERE.sub(lambda marks: "," * len(marks[0]), text)
    if "\n" in text:
        text = _LATER_NUMBER.sub(lambda item: item[1] + "1".zfill(len(item[2])), text)
    if not text.isascii():
        text = _WESTERN_PUNCTUATION.sub(",", _BULLET.sub(r"\1-", text))
    return _NOT_PLAIN_ASCII.sub(lambda letters: "z" * len(letters[0]), text)


def is_emphasis(text: str, start: int, end: int, *, is_strong: bool) -> bool:
    """False for the marks in "2*3*4", "x**2 + y**2" and "__init__"."""
    follows_a_term = start > 0 and bool(_PART_OF_A_FORMULA.match(text, start - 1))
    following = text[end : end + 1]
    precedes_a_term = following.isascii() and (following.isalnum() or following in ("/", "("))
    if is_strong:
        is_name = _PYTHON_NAME.fullmatch(text, start, end)
        return not is_name and not (follows_a_term and precedes_a_term)
    return not follows_a_term and not precedes_a_term


def is_link(text: str, label_end: int) -> bool:
    """False for "handlers[0](event)", where no address follows the label."""
    return bool(_ADDRESS.match(text, label_end))


def is_code(indented: str) -> bool:
    """Markdown takes every indented block for code, but plain text also indents its prose."""
    return bool(_SIGN_OF_CODE.search(indented)) and not _SENTENCE_AT_LINE_END.search(indented)


def _hide_mark(line_start: re.Match[str]) -> str:
    mark = line_start["mark"]
    return line_start[0].removesuffix(mark) + "," * len(mark)
