"""The keys by which each line of a labelling sheet names its row and its claim.

A key is made from the texts, and not from ids or positions. So an annotator may sort or cut the
sheet, and a lead may import it into another dataset that has the same rows.
"""

import re
from collections import Counter
from unicodedata import normalize

from evalapp.files.formats.cell_text import fit_to_cell
from labeling.annotation.labels import claims
from labeling.annotation.labels.ledger import Ledger
from labeling.oracle.steps import Part
from labeling.text.storable import digest

KEY = "evalapp key"  # the heading of the column of keys


def row_key(row_digest: str) -> str:
    return f"k{row_digest[:16]}"  # Without the letter, a spreadsheet might take it for a number.


def claim_texts(ledger: Ledger) -> list[str]:
    """The claims of the row's answer or, where it has none yet, its sentences."""
    answer_claims = ledger.current_claims(Part.ANSWER) or claims.draft_wordings(ledger, Part.ANSWER)
    return [claim.text for claim in answer_claims]


def claim_keys(ledger: Ledger, texts: list[str]) -> list[str]:
    """A key for each text. Two claims with the same words differ by which of them comes first."""
    earlier_copies = Counter[str]()
    keys = []
    for text in map(claims.with_single_spaces, texts):
        keys.append(f"{row_key(ledger.row.digest)}-{digest(text, earlier_copies[text])[:8]}")
        earlier_copies[text] += 1
    return keys


def wording_digest(claim: str) -> str:
    """A digest of a claim's first 200 letters and digits, whatever its spaces, case and signs."""
    letters = re.findall(r"[^\W_]", normalize("NFKC", fit_to_cell(claim)[:1000]).casefold())
    return digest(letters[:200])[:8]
