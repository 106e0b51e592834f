"""What is masked, what is left alone, and that a value keeps its placeholder."""

import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.masking import patterns
from evalapp.masking.masker import PLACEHOLDER, Masker
from evalapp.masking.patterns import TooSlow, parse_patterns
from labeling.errors import InputError

mask = Masker(b"key").mask
# Each line is one value, in its spellings. The numbers are specimens, or made to fit their checks.
PERSONAL = [
    ("EMAIL", "ann.o'neil+shop@mail.example.co.uk", "Ann.O'Neil+Shop@Mail.Example.co.uk"),
    ("EMAIL", "zoë@müller.de", "zo\\u00eb\\u0040m\\u00fcller.de", "zoë%40müller.de"),
    ("EMAIL", "ann_lee@my-shop.com", r"ann\_lee@my\-shop\.com", "ann_lee&#64;my-shop.com"),
    ("EMAIL", "иван@пример.рф"),
    (
        "PHONE",
        "+1 415 555 2671",
        "(415) 555-2671",
        "415.555.2671",
        "1-415-555-2671",
        "+14155552671",
        "415 555 2671",
        "415 555-2671",
        "1 415 555 2671",
    ),
    ("PHONE", "+44 20 7946 0958", "020 7946 0958", "+44 (0)20 7946 0958", "0044 20 7946 0958"),
    ("PHONE", "+49 30 901820", "+49\u00a030\u00a0901820"),
    ("PHONE", "0171 2345678", "0171/2345678", "+49 171 2345678", "0171 / 234 56 78"),
    ("PHONE", "06 12 34 56 78", "06.12.34.56.78", "+33 6 12 34 56 78"),
    ("PHONE", "03-1234-5678", "０３－１２３４－５６７８", "+81 3 1234 5678"),
    ("PHONE", "555-123-4567", "+1-555-123-4567"),
    ("CARD", "4111 1111 1111 1111", "4111-1111-1111-1111", "4111111111111111"),
    ("CARD", "3782 822463 10005", "378282246310005"),
    ("CARD", "5555 5555 5555 4444", "5555.5555.5555.4444", "5555  5555  5555  4444"),
    ("BANK", "DE89 3704 0044 0532 0130 00", "DE89370400440532013000", "de89370400440532013000"),
    ("BANK", "GB82 WEST 1234 5698 7654 32"),
    ("BANK", "BE68 5390 0754 7034"),
    ("ID", "536-90-4399"),
    ("ID", "AB 12 34 56 C", "AB123456C"),
    ("ID", "390.533.447-05"),
    ("ID", "360426199101010071"),
    ("ID", "36 574 261 809", "36574261809"),
    ("ID", "54362315K", "54362315-K"),
    ("ID", "X2482300W"),
    ("ID", "131052-308T"),
    ("ID", "2 95 10 99 126 111 93", "295109912611193"),
    ("ID", "RCCMNL83S18D969H"),
    ("ID", "151086 95088", "15108695088"),
    ("ID", "880320-0016"),
]
SPELLINGS = [spelling for _, *spellings in PERSONAL for spelling in spellings]
ORDINARY = [
    "2024-03-15", "15.03.2024", "03/15/2024", "01.02.2024 10:30", "2026-01-01T12:00:00+01:00",
    "09-10-2023", "1939–1945", "08:30-17:00", "0900-1700", "2019 2020 2021 2022", "05.06.24 12",
    "$1,234,567.89", "1 234 567,89 €", "1.234.567", "+12 500 000", "+1234567.89", "0.123456789",
    "v2.14.4", "10.0.19045.3803", "192.168.100.200", "3.14159265358979", "48.858370, 2.294481",
    "order 4155552671", "Order #415-555-2671", "ORD-415-555-2671", "invoice no. 0171-2345678",
    "112-3456789-1234567", "4111111111111112", "1767268800000", "ISBN 978-3-16-148410-0",
    "ISBN 0-306-40615-2", "550e8400-e29b-41d4-a716-446655440000", "94105-1234", "DE00 1234 5678",
    "react@18.2.0", "logo@2x.png", "@ann", "Call on 2024-03-15", "an account of 1914-1918",
    "a single 1234567", "the hotel 1234567", "100 200 300 400", "11 12 01 02 03 04 05",
    "250 500 1000", "128 256 512 1024", "256 512 1024 2048", "299 792 4581",
]  # fmt: skip


def kinds(text):
    return PLACEHOLDER.sub(r"<\1>", text)


@pytest.mark.parametrize("case", PERSONAL, ids=lambda case: case[1])
def test_every_spelling_of_a_value_gets_one_placeholder(case):
    kind, *spellings = case
    (masked,) = {mask(f"It is {spelling} and no more.") for spelling in spellings}
    assert kinds(masked) == f"It is <{kind}> and no more."


def test_other_values_and_other_keys_give_other_placeholders():
    assert len({mask(case[1]) for case in PERSONAL}) == len(PERSONAL)
    assert Masker(b"another").mask("ann@example.com") != mask("ann@example.com")


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_numbers_are_left_alone(text):
    assert mask(f"See {text}, please.") == f"See {text}, please."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call me at 555-0100.", "Call me at <PHONE>."),
        ('{"mobile_number": "91234567"}', '{"mobile_number": "<PHONE>"}'),
        (
            "Account number: 12345678, sort code 20-00-00",
            "Account number: <BANK>, sort code <BANK>",
        ),
        ("My SSN is 536904399. Passport no. C01X00T47", "My SSN is <ID>. Passport no. <ID>"),
        ("homePhone=91234567, HOTEL 91234568", "homePhone=<PHONE>, HOTEL 91234568"),
        ("Contact #415-555-2676, item #415-555-2677", "Contact #<PHONE>, item #415-555-2677"),
        ("My account number's 12345678", "My account number's <BANK>"),
        ("my ni number is ab123456c", "my ni number is <ID>"),
        ("card 1234 5678 9012 3456", "card <CARD>"),
        ("4111 1111 1111 1111 123 12/27", "<CARD> 123 12/27"),
        ("415-555-2671 415-555-2672/415-555-2673 x12", "<PHONE> <PHONE>/<PHONE> x12"),
        ("4155552671/4155552672 is 415-555-2671", "<PHONE>/4155552672 is <PHONE>"),
        ("+1 415 555 2671 24 hours a day", "<PHONE> 24 hours a day"),
        ("連絡先はtaro@example.jpか090-1234-5678です", "連絡先は<EMAIL>か<PHONE>です"),
        ("Hello,\\nann@example.com\\n415-555-2671", "Hello,\\n<EMAIL>\\n<PHONE>"),
        ("[a@example.com](mailto:a@example.com)", "[<EMAIL>](mailto:<EMAIL>)"),
        ("a@example.orghttps://example.org", "<EMAIL>https://example.org"),
    ],
)
def test_a_value_among_other_things(text, expected):
    assert kinds(mask(text)) == expected


def test_a_number_that_one_text_gives_away_is_masked_in_those_beside_it():
    question, chunk = mask(["Is +1 415 555 2671 mine?", {"of 4155552671": "Not 4155552672."}])
    assert chunk == {f"of {question.split()[1]}": "Not 4155552672."}


def test_a_leads_patterns_add_to_the_others_and_spare_placeholders():
    own = Masker(
        b"key", parse_patterns("customer = (?i)C-\\d{6}\n\nLOGIN=SHOP\\\\\\w+\nX=[A-Z]{5}")
    )
    masked = own.mask(r"C-123456, c-123456, SHOP\tom, ann@example.com")
    assert kinds(masked) == "<CUSTOMER>, <CUSTOMER>, <LOGIN>, <EMAIL>"
    assert len(set(masked.split(", "))) == 3 and own.mask(masked) == masked


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (r"C-\d+", "must be NAME=PATTERN"),
        ("A=x\nB=(", "Pattern 2 is no regular expression"),
        ("A=x*", "matches even an empty text"),
        ("A=((x{999}){999}){999}", "too many counted repeats"),
        ("A=" + "x" * 501, "500 characters"),
        ("A=x\n" * 51, "50 patterns"),
    ],
)
def test_a_bad_pattern_is_refused(lines, why):
    with pytest.raises(InputError, match=why):
        parse_patterns(lines)


def test_a_pattern_that_never_ends_is_given_up_and_then_not_tried_again(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.02)
    own = Masker(b"key", parse_patterns("SLOW=(a|aa)+$"))
    for text in ("a" * 80 + "!", "a" * 81 + "!", "a" * 82 + "!", "harmless"):
        with pytest.raises(TooSlow, match="SLOW takes too long"):
            own.mask(text)


WORDS = st.text(
    st.characters(exclude_categories=["Nd", "Cs"], exclude_characters="@＠"), max_size=9
)
PIECES = st.lists(st.tuples(WORDS, st.sampled_from(SPELLINGS)), max_size=4)


@settings(max_examples=150)
@given(PIECES, st.integers(0, 3))
def test_no_value_survives_whatever_is_around_it_or_however_often_it_is_escaped(pieces, escapes):
    text = "".join(f"{words}; {value};\n" for words, value in pieces)
    for _ in range(escapes):
        text = json.dumps(text)
    masked = mask(text)
    assert len(PLACEHOLDER.findall(masked)) == len(pieces)
    assert mask(masked) == masked
    for _ in range(escapes):
        masked = json.loads(masked)
    assert re.sub(PLACEHOLDER, "", masked) == "".join(f"{words}; ;\n" for words, _ in pieces)


@settings(max_examples=150)
@given(st.text("0123456789 +-./()@\\uax", max_size=50), st.data())
def test_a_passage_keeps_its_place(text, data):
    masked = Masker(b"key").mask_together([text := f"<{text}|{text}> ann@example.com"])[text]
    start = data.draw(st.sampled_from([0, text.index("|")]))
    start, end = masked.locate_passage(start, text.index(">") + 1)
    assert masked.text[start] in "<|" and masked.text[end - 1] == ">"


def test_a_value_with_wrong_digits_breaks_no_check():
    draw = random.Random(1)
    for spelling in SPELLINGS * 40:
        text = re.sub(
            r"\d", lambda digit: draw.choice([digit[0], str(draw.randrange(10))]), spelling
        )
        masked = mask(f"It is {text} now.")
        assert masked.startswith("It is ") and masked.endswith(" now.")
