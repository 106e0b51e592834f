"""Rows and submissions with kinds of error."""

from tests.cast import FOUR, filled, labelled

S, U, C = "supported", "unsupported", "contradicted"


def with_kinds(row, *kinds, claim=-1, annotator=0):
    row["claims"][claim]["labels"][annotator]["kinds"] = list(kinds)
    return row


def bad(key, *kinds, **fields):
    """Its last claim is contradicted, and has these kinds."""
    return with_kinds(labelled(key, **fields), *kinds)


def good(key, **fields):
    return labelled(key, {"a1": [S] * 4}, **fields)


def give(person, *kinds, verdicts=FOUR, sheet=None):
    """Submits the row in hand with these kinds on its last claim."""
    sheet = sheet or person.sheet()
    work = filled(sheet, support=verdicts)
    work["answer"][-1]["labels"]["support"]["kinds"] = list(kinds)
    reply = person.send(sheet, "submit", work)
    assert reply.status_code == 200, reply.content
    return sheet, reply.json()["warnings"]


def counted(lead, **query):
    """What the counting page says: the answers with each kind."""
    counts = lead.get("compare/kinds/", **query).context["counts"]
    return {group.title: len(group.rows) for group in counts.kinds}


def offered(person, sheet):
    return person.client.get(f"{sheet['url']}kinds/").json()["kinds"]
