"""Which of five chunks a claim cites."""

import pytest

from labeling.text.suggesting.finder import Finder, Stretch

FINDER = Finder(["One.", "Two.", "Three.", "Four.", "Five."])
NUMBERS_CITED = {
    "It is 12 [2].": [2],
    "It is twelve[2].": [2],
    "It is 12.[1][3]": [1, 3],
    "It is 12 [1, 2].": [1, 2],
    "It is 12 [1,2].": [1, 2],
    "It is 12 [2-4].": [2, 3, 4],
    "It is 12 [^2].": [2],
    "It is 12 [[2]](https://example.com).": [2],
    "It is 12<sup>2</sup>.": [2],
    "It is 12 [doc2][doc_3].": [2, 3],
    "It is 12 [Source 1, Source 4].": [1, 4],
    "It is 12 (Passage 2).": [2],
    "It is 12 (passages 1, 2, and 5).": [1, 2, 5],
    "According to passage 2, it is 12.": [2],
    "According to passage 2, 3 plans exist.": [2],
    "It is 12 [doc0].": [1],
    "限额是12次【2】。": [2],
    "限额是12次【2†source】。": [2],
    "限额是12次［１、３］。": [1, 3],
    "根据文档2，限额是12次。": [2],
    "根据第二段，限额是12次。": [2],
    "資料２によると12回です。": [2],
    "Laut Dokument 2 sind es 12.": [2],
    "Son 12 (fuentes 1 y 3).": [1, 3],
    "Selon l'extrait n° 2, c'est 12.": [2],
    "Theo tài liệu 2, là 12.": [2],
    "Согласно источнику 2, их 12.": [2],
    "الحد هو ١٢ [٢].": [2],
    "وفقا للمصدر ٣ الحد هو ١٢.": [3],
    "स्रोत २ के अनुसार सीमा १२ है।": [2],
    "ตามเอกสารที่ ๒": [2],
    "It is 12 [9].": [],
    "It opened in [2019].": [],
    "Take x[1] or items[0].": [],
    "Use `rows [2]` here.": [],
    "It lies in [0, 1].": [],
    "It returns [1, 2].": [],
    "The resource 2 is free.": [],
    "Open document 2.5 now.": [],
    "It takes two (2) days.": [],
}


@pytest.mark.parametrize(("claim", "numbers"), NUMBERS_CITED.items())
def test_a_claim_cites(claim, numbers):
    assert [chunk + 1 for chunk in FINDER.suggest(claim).cited] == numbers


@pytest.mark.parametrize(
    ("answer", "numbers"),
    [
        ("«It is 12» [2]. It is red [3].", [2]),
        ("«It is 12.» [2][4] It is red [3].", [2, 4]),
        ("It is 12. «(Passage 2) It is red.»", []),
        ("«It is 12.» (Passage 2) It is red.", [2]),
        ("«It is 12.» It is red [3].", []),
        ("«It is 12» and red [3], and old [4].", [3]),
        ("It is 12.\n«[2] It is red.»", [2]),
        ("| Pluss | «200» [2] | Phone |\n| Basis | 12 [1] |", [2]),
        ("| Pluss | 200 [2] | «Phone» |\n| Basis | 12 [1] |", []),
        ("It is 12 [doc0]. «It is red [doc1].»", [2]),
    ],
)
def test_a_citation_belongs_to_the_words_before_it(answer, numbers):
    """The claim stands between the guillemets."""
    start, end = answer.index("«"), answer.index("»") - 1
    stretch = Stretch(answer.replace("«", "").replace("»", ""), start, end)
    assert [chunk + 1 for chunk in FINDER.suggest("Reworded", stretch).cited] == numbers
