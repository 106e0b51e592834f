"""Which passage is suggested first, and when none is."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labeling.text.overlap import words
from labeling.text.suggesting.finder import Finder, Stretch
from labeling.text.suggesting.index import Index
from labeling.text.suggesting.passages import LONGEST_PASSAGE, Passage, passages_of
from labeling.text.suggesting.terms import words_of

# Each case has a claim, a passage that does not come close, and one that does.
CASES = {
    "inflection": ("Refunding takes weeks.", "It is the end.", "Refunds take a week."),
    "a short plural": ("Two fees", "A reef", "One fee"),
    "German compounds": ("Es gibt ein Anfragelimit.", "Es gibt ein Büro.", "Ein Limit je Anfrage."),
    "sharp s": ("Straße", "Weg", "STRASSE"),
    "a decomposed accent": ("cafe\u0301", "thé", "café"),
    "Russian cases": ("Поддержка по телефону.", "Счета по почте.", "Телефонную поддержку дают."),
    "Vietnamese": ("Rễ cây là thuốc ho.", "Đây là một hoa.", "Dùng rễ làm thuốc chữa ho."),
    "Chinese": ("每天的限额是十二次。", "发票是每月寄出的。", "项目每天限额为十二次请求。"),
    "Japanese": ("富士山の標高です。", "首都は東京です。", "標高が高いのは富士山だ。"),
    "katakana": ("サポートがあります。", "メールがあります。", "電話サポートを提供。"),
    "Korean": ("환불은 일주일 걸립니다.", "청구서는 매월 보냄.", "환불에는 일주일이 필요."),
    "Thai": ("จำกัดสิบสองคำขอต่อวัน", "ส่งใบแจ้งหนี้ทุกเดือน", "โครงการมีสิบสองคำขอต่อวัน"),
    "Arabic prefixes": ("الكتاب في المكتبة", "هو في البيت", "وجدت كتاب بالمكتبة"),
    "Arabic vowel marks": ("كَتَبَ", "بَكَتْ", "كتب"),
    "Hindi": ("किताबें मेज़ पर हैं।", "कातिब घर पर हैं।", "किताब मेज़ के ऊपर है।"),
    "other digits": ("١٢", "13", "１２"),
    "thousands": ("3,776", "3 and 776", "3776"),
    "a decimal comma": ("2,5", "2 or 5", "2.5"),
    "nothing but common words": ("It is not.", "Green sky.", "It is not so."),
}


def chunks_suggested(claim, sources, stretch=None):
    return [
        passage.chunk for passage in Finder(sources).suggest(claim, stretch or Stretch()).passages
    ]


@pytest.mark.parametrize(("claim", "far", "close"), CASES.values(), ids=CASES)
def test_only_the_close_passage_is_suggested_in_any_script(claim, far, close):
    assert chunks_suggested(claim, [far, close]) == [1]
    assert not Finder([far]).suggest(claim).is_close


def test_a_score_is_bm25_with_numbers_pairs_and_places():
    """Of three passages two have 12, and one has 7 and the pair. Their mean length is 3."""
    index = Index(["12 7", "12", "999"])
    common, rare = math.log(1 + 1.5 / 2.5), math.log(1 + 2.5 / 1.5)
    first = (2 * common + 2 * rare + 0.4 * rare) * 2.2 / (1 + 1.2 * (0.8 + 0.2 * 4 / 3))
    second = 2 * common * 2.2 / (1 + 1.2 * (0.8 + 0.2 * 2 / 3))
    share = 2 * common / (2 * common + 2.4 * rare)
    second *= 1 - 0.5 / 101 * (1 - share**4)
    assert index.scores(index.weigh(words_of("12 7"))) == pytest.approx({0: first, 1: second})


def test_a_late_passage_that_says_the_same_beats_early_look_alikes():
    others = [f"Shelf {number} holds {number + 1} boxes." for number in range(30)]
    sources = [" ".join([f"Depot {n} stores grain in winter.", *others]) for n in range(20)]
    assert chunks_suggested("Depot 17 stores grain in winter.", sources)[0] == 17


def test_a_rare_word_counts_more_than_two_common_ones():
    sources = ["Plan limit one.", "Plan limit two.", "Plan limit six.", "Pluss costs more."]
    assert chunks_suggested("Limit of a Pluss plan", sources)[0] == 3


def test_the_second_suggestion_covers_what_the_first_does_not():
    sources = ["Basis allows twelve requests."] * 2 + ["Email support."] + ["Hi."] * 5
    claim = "Basis allows twelve requests and has email support."
    assert chunks_suggested(claim, sources) == [0, 2, 1]


def test_one_shared_word_of_many_does_not_come_close():
    claim = "Unused requests roll over into next month's allowance automatically."
    assert chunks_suggested(claim, ["Invalid requests are refused."]) == []


def test_the_cited_chunk_comes_first_though_another_is_more_alike():
    sources = ["Pluss allows 120 requests a day.", "Invoices come monthly. Pluss has more."]
    answer = "Pluss allows 120 requests a day. [2]"
    found = Finder(sources).suggest(answer[:32], Stretch(answer, 0, 32))
    assert found == ([Passage(1, 23, 38), Passage(0, 0, 32)], [1])


def test_a_cited_chunk_that_shares_nothing_is_named_but_not_suggested():
    found = Finder(["Pluss allows 120.", "Invoices come monthly."]).suggest("Pluss allows 120 [2].")
    assert found == ([Passage(0, 0, 17)], [1])


@pytest.mark.parametrize(
    ("item", "first"),
    [("Open the billing page", [1]), ("Feed seven hungry cats", []), ("Two", [0])],
)
def test_a_lists_item_goes_by_its_own_words_if_it_has_enough(item, first):
    sources = ["There are ways to raise the daily request limit.", "Billing opens a page."]
    stretch = Stretch(f"- {item}", 2, 2 + len(item))
    assert (
        chunks_suggested(f"To raise the daily request limit: {item}", sources, stretch)[:1] == first
    )


def test_the_lines_of_a_menu_are_passages_but_a_wrapped_line_goes_on():
    text = "Log out\nNews\nRefunds take a\nweek in the\nEU."
    lines = [text[start:end] for _, start, end in passages_of([text])]
    assert lines == ["Log out", "News", "Refunds take a\nweek in the\nEU."]


@pytest.mark.parametrize(
    ("claim", "row"),
    [
        ("Pluss · Requests a day: 200", "| Pluss | 120 |"),
        ("Basis allows 12 requests.", "| Basis | 12 |"),
    ],
)
def test_a_tables_row_is_found_by_its_header_which_is_no_evidence_itself(claim, row):
    text = (
        "Basis has email.\n\n| Plan | Requests a day |\n|---|---|\n| Basis | 12 |\n| Pluss | 120 |"
    )
    found = [text[start:end] for _, start, end in Finder([text]).suggest(claim).passages]
    assert found[0] == row
    assert "| Plan | Requests a day |" not in found


def test_a_very_long_text_without_spaces_is_cut_between_its_sentences():
    assert passages_of(["北京是首都啊。" * 1500]) == [
        Passage(0, start, start + 7) for start in range(0, 10_500, 7)
    ]


def test_the_number_of_a_citation_is_not_looked_for():
    assert chunks_suggested("Refunds are slow [2].", ["It takes 2 days.", "Hello."]) == []


def test_a_tools_result_can_be_suggested_but_not_cited():
    found = Finder(["Hello.", '{"used_today": 11}'], citable=1).suggest("You used 11 today [2].")
    assert found == ([Passage(1, 0, 18)], [])


def test_the_nearest_passages_need_not_come_close():
    assert [found.chunk for found in Finder(["One.", "The end."]).nearest("The sky", 5)] == [1, 0]


def test_a_text_without_stops_is_cut_at_its_lines():
    text = "\n".join(f"setting number {number} has the value {number * 7}" for number in range(99))
    [(_, start, end), *_] = Finder([text]).suggest("Setting 80 is 560").passages
    assert "\nsetting number 80 has the value 560\n" in f"\n{text[start:end]}\n"
    assert end - start <= LONGEST_PASSAGE


_PIECES = ["limit ", "12", ". ", "\n", "[1]", "[0]", "限额", "วัน", "😀", "`", "x" * 300, "٢", "²"]
_TEXTS = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=12).map("".join)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(_TEXTS, st.lists(_TEXTS, max_size=3), st.integers(-2, 50), st.integers(-2, 50))
def test_every_suggestion_is_a_passage_that_may_be_stored(claim, sources, start, end):
    finder, stretch = Finder(sources), Stretch(claim, start, end)
    passages, cited = finder.suggest(claim, stretch)
    assert len(set(passages)) == len(passages)
    assert set(cited) <= set(range(len(sources)))
    assert set(passages) <= set(passages_of(sources))
    assert all(finder.comes_close(passage, claim, stretch) for passage in passages)


def test_the_alignment_of_claims_still_splits_words_at_marks():
    assert words("किताब") == {"क", "त", "ब"}
