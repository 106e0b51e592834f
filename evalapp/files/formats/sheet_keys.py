"""Each line names its claim by a key made of text, so the sheet may be sorted, cut or moved."""

import re
from collections import Counter
from unicodedata import normalize

from evalapp.files.formats.cell_text import fitted
from labeling.annotation.labels import claims
from labeling.annotation.labels.ledger import Ledger
from labeling.oracle.steps import Part
from labeling.text.storable import digest

KEY = "evalapp key"


def row_key(row_digest: str) -> str:
    return f"k{row_digest[:16]}"  # with a letter, or a spreadsheet might take it for a number


def claim_texts(ledger: Ledger) -> list[str]:
    """The row's claims or, where it has none yet, its sentences."""
    current = ledger.current_claims(Part.ANSWER)
    return [one.text for one in current or claims.drafts(ledger, Part.ANSWER)]


def claim_keys(ledger: Ledger, texts: list[str]) -> list[str]:
    copies, keys = Counter[str](), []
    for text in map(claims.same_words, texts):
        keys.append(f"{row_key(ledger.row.digest)}-{digest(text, copies[text])[:8]}")
        copies[text] += 1
    return keys


def wording(claim: str) -> str:
    """The same for a claim and for its cell, whatever a program did to spaces, case and signs."""
    letters = re.findall(r"[^\W_]", normalize("NFKC", fitted(claim)[:1000]).casefold())
    return digest(letters[:200])[:8]
