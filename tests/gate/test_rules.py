import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalapp.gate.rules import On, Rule, parse_rule
from evalapp.stats.direction import Direction
from labeling.errors import InputError

LOWER, directions = Direction.LOWER, st.sampled_from(Direction)
shares = st.integers(0, 1000).map(lambda thousandths: thousandths / 1000)
specs = st.sampled_from(["ragas.faithfulness", "deepeval.g_eval:criteria=Is it >= 3 and <= 4?"])


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("a.b>=0.8", Rule("a.b", On.ROWS, 0.8)),
        (" a.b:c=d ≥ ,75 ON 90 % of rows ", Rule("a.b:c=d", On.ROWS, 0.75, share=0.9)),
        ("a.b>=Calibrated on the mean", Rule("a.b", On.MEAN, None)),
        ("a.b>=1 on each slice", Rule("a.b", On.SLICES, 1)),
        ("a.b>=80% on each question type", Rule("a.b", On.SLICES, 0.8, tag="question type")),
        ("a.b>=baseline - 0.02", Rule("a.b", On.BASELINE, 0.02)),
        ("a.b ≤ 0.2 on mean", Rule("a.b", On.MEAN, 0.2, direction=LOWER)),
        ("a.b<=baseline + 0.02", Rule("a.b", On.BASELINE, 0.02, direction=LOWER)),
        ("answered>=95%", Rule("", On.ANSWERED, 0.95)),
    ],
)
def test_a_rule_as_people_type_it(text, rule):
    assert parse_rule(text) == rule


@pytest.mark.parametrize(
    "text",
    [
        "a.b",
        "a.b>0.8",
        ">=0.8",
        "a.b>=80",
        "a.b>=nan",
        "a.b>=-1",
        "a.b>=0.8 on 90",
        "a.b>=0.8 on Tuesdays",
        "a.b>=baseline on mean",
        "answered>=calibrated",
        "a>=calibrated-1",
        "a>=baseline+0.1",
        "a<=baseline-0.1",
        "answered<=95%",
    ],
)
def test_a_rule_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError):
        parse_rule(text)


@given(
    st.builds(Rule, specs, st.just(On.ROWS), shares | st.none(), shares, direction=directions)
    | st.builds(
        Rule,
        specs,
        st.sampled_from([On.MEAN, On.SLICES, On.BASELINE]),
        shares,
        direction=directions,
    )
    | st.builds(Rule, st.just(""), st.just(On.ANSWERED), shares)
)
def test_a_rule_reads_back_as_it_was_written(rule):
    assert parse_rule(str(rule)) == rule
