"""Makes texts comparable that differ only in letter case, spacing or the form of a character."""

from unicodedata import normalize

# Turkish pairs İ with i, and I with ı. Nothing says which language a text is in, so all four match.
_DOTTED_I = "i\N{COMBINING DOT ABOVE}"
_DOTLESS_I = "\N{LATIN SMALL LETTER DOTLESS I}"


def fold(text: str) -> str:
    """The databases each have their own idea of letter case, so text is compared in Python."""
    caseless = normalize("NFKC", normalize("NFKC", text).casefold())
    return " ".join(caseless.replace(_DOTLESS_I, "i").replace(_DOTTED_I, "i").split())
