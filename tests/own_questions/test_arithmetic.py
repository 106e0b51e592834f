"""The oracle of an own question, and the reading of verdicts as people type them."""

from statistics import mean

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from evalapp.files.columns.verdicts import typed_verdict
from labeling.errors import InputError
from labeling.oracle.catalogue import Catalogue
from labeling.oracle.own_questions import OwnQuestion
from labeling.oracle.tally import Tally


def catalogue(**fields):
    return Catalogue((), [OwnQuestion(key="own", versions=[{"text": "Is it?", **fields}])])


def value(tallies, **fields):
    return catalogue(per="claim", **fields).oracle_values({"own": tallies}).get("own")


@pytest.mark.parametrize(
    ("tallies", "expected"),
    [
        ([Tally(("yes",)), Tally(("no",)), Tally(("not_a_claim",))], 0.5),
        ([Tally(("yes", "no", "yes"))], 1),
        ([Tally(("yes", "yes"), decision="no")], 0),
        ([Tally(("yes",)), Tally(("yes", "no"))], None),
        ([Tally(("yes",)), Tally(("unsure",))], None),
        ([Tally(("yes",), required=2)], None),
        ([Tally(("not_a_claim",))], None),
        ([], None),
    ],
)
def test_the_share_of_good_answers(tallies, expected):
    assert value(tallies) == expected


@seed(18)
@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.booleans(), min_size=1, max_size=8))
def test_the_other_good_answer_gives_the_other_share(answers):
    tallies = [Tally(("yes" if answer else "no",)) for answer in answers]
    assert value(tallies) == pytest.approx(mean(answers))
    assert value(tallies, good="no") == pytest.approx(1 - mean(answers))


def test_marks_give_the_mean_of_each_claims_median():
    tallies = [Tally(("1", "5", "4")), Tally(("2", "3")), Tally(("1",), decision="4")]
    assert value(tallies, scale="1-5") == (3.5 - 1) / 4
    assert value([*tallies, Tally(())], scale="1-5") is None


@pytest.mark.parametrize(
    ("fields", "typed_by_verdict", "refused"),
    [
        (
            {},
            {
                "yes": ["Yes", " y ", "TRUE", True, 1, "1.0", "pass", "Ja", "✔️"],
                "no": ["No.", "n", False, 0, "0,0", "FAIL"],
                "unsure": ["?", "Unsure"],
                None: ["", " ", None, "N/A", "nan"],
            },
            ["2", "-1", 0.5, "100%", "yes, no", "Not a claim"],
        ),
        ({"good": "no"}, {"yes": ["Yes", 1], "no": ["FALSE"]}, ["pass", "✓", "wrong"]),
        (
            {"scale": "1-5"},
            {"4": [4, 4.0, "4.0", "4,0", "４", "4/5", "★★★★☆"], "1": ["1"], None: ["", "-"]},
            [0, 6, "3.5", "yes", True, "100%"],
        ),
    ],
)
def test_verdicts_as_people_type_them(fields, typed_by_verdict, refused):
    step_spec = catalogue(**fields).steps["own"]
    for verdict, spellings in typed_by_verdict.items():
        assert [typed_verdict(typed, step_spec) for typed in spellings] == [verdict] * len(
            spellings
        )
    for typed in refused:
        with pytest.raises(InputError, match="is not an answer"):
            typed_verdict(typed, step_spec)
