import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labeling.oracle.kinds import is_settled_as_bad, read_kinds, verdicts_with_kinds, write_kinds
from labeling.oracle.steps import STEPS
from labeling.oracle.tally import Tally
from labeling.text.folding import fold


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Wrong  Number ", "wrong number"),
        ("STRASSE", "straße"),
        ("ΛΆΘΟΣ", "λάθος"),
        ("YANLIŞ BİLGİ", "yanlış bilgi"),
        ("ＡＰＩ", "api"),
        ("Pe\u0301rime\u0301", "périmé"),
    ],
)
def test_these_are_one_text(one, other):
    assert fold(one) == fold(other)


def test_names_are_tidied_and_given_once():
    assert read_kinds(["wrong\tnumber; Old source", "", "WRONG NUMBER;"]) == [
        "Old source",
        "wrong number",
    ]


@pytest.mark.parametrize("texts", [["x" * 81], list("abcdefghijk"), ["a\0"]])
def test_what_cannot_be_a_list_of_kinds_is_refused(texts):
    with pytest.raises(ValueError, match=r"at most|cannot be stored"):
        read_kinds(texts)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("aAßİıi；; \n\u0301", max_size=6), max_size=3))
def test_a_cell_reads_back_as_the_kinds_that_were_written(texts):
    kinds = read_kinds(texts)
    assert read_kinds([write_kinds(kinds)]) == kinds


def test_the_bad_verdicts_of_each_step():
    assert verdicts_with_kinds(STEPS["support"]) == ["unsupported", "contradicted"]
    assert verdicts_with_kinds(STEPS["coverage"]) == ["partly_covered", "not_covered"]
    assert verdicts_with_kinds(STEPS["decline"]) == ["wrongly_declined"]
    assert verdicts_with_kinds(STEPS["rating"]) == ["1", "2", "3"]
    assert verdicts_with_kinds(STEPS["relevance"]) == []


@pytest.mark.parametrize(
    ("step", "tally", "is_bad"),
    [
        ("support", Tally(("unsupported", "contradicted"), 2), True),
        ("support", Tally(("unsupported", "supported"), 2), False),
        ("support", Tally(("unsupported",), 2), False),
        ("support", Tally(("unsupported",), 1, "supported"), False),
        ("rating", Tally(("3", "4"), 2), True),
        ("rating", Tally(("3", "5"), 2), False),
    ],
)
def test_kinds_count_once_the_verdict_is_settled_as_bad(step, tally, is_bad):
    assert is_settled_as_bad(STEPS[step], tally) == is_bad
