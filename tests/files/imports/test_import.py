import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evalapp.files.imports.scores import ScoreIntake
from evalapp.judging.models import Score
from labeling.annotation.models import Label
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError
from tests.cast import (
    FOUR,
    Person,
    dataset_of,
    import_bytes,
    import_rows,
    jsonl,
    labelled,
    ledger,
    row,
)

pytestmark = pytest.mark.django_db
CLEAN = {"question": "Q?", "contexts": ["b", "a"], "answer": "A.", "reference": "R."}
LINE = json.dumps(CLEAN)


def stored():
    return list(Row.objects.values(*CLEAN))


@pytest.mark.parametrize(
    "names",
    [
        "question contexts answer reference",
        "user_input retrieved_contexts response reference",
        "question contexts answer ground_truth",
        "input retrieval_context actual_output expected_output",
        "input retrievalContext actualOutput expectedOutput",
        "QUESTION Retrieved-Contexts Answer Ground_Truth",
        "query context answer reference",
    ],
)
def test_each_frameworks_names_give_the_same_row(names):
    assert import_rows([dict(zip(names.split(), CLEAN.values(), strict=True))]).warnings == []
    assert stored() == [CLEAN]


@pytest.mark.parametrize(
    "text",
    [
        LINE,
        f"\ufeff{LINE}\r\n\r\n",
        f"\n  {LINE}\r",
        f'{LINE}\n{{"question": null, "answer": NaN}}\n{{}}',
        json.dumps([CLEAN], indent=2),
        json.dumps(CLEAN, indent=2),
        LINE.replace(', "answer"', ',\r\n "answer"'),
        "\n" * 5000 + f"[{LINE},\n]",
        f'{LINE},\n{{"question": " ", "contexts": []}}',
        json.dumps({"data": {"rows": [CLEAN]}}, indent=2),
        json.dumps({name: [value] for name, value in CLEAN.items()}),
        json.dumps({name: {"0": value} for name, value in CLEAN.items()}),
        json.dumps(CLEAN | {"response": "", "ground_truths": []}),
        json.dumps(CLEAN | {"contexts": "['b', \"a\"]"}),
        json.dumps(CLEAN | {"contexts": "['b'\n 'a']"}),
        json.dumps(CLEAN | {"contexts": '[{"Text": "b"}, {"pageContent": "a"}]'}),
        json.dumps(CLEAN | {"contexts": '["b", "a"]', "tags": None, "claims": None, "name": None}),
        json.dumps(
            CLEAN | {"contexts": [{"text": "b"}, {"page_content": "a"}], "reference": ["R."]}
        ),
    ],
)
def test_a_file_as_people_save_it(text):
    import_bytes(text.encode())
    assert stored() == [CLEAN]


@pytest.mark.parametrize("between", ["", "\r", ",\n", "\n\ufeff"])
@pytest.mark.parametrize("content", [LINE, f"[{LINE}]", json.dumps(CLEAN, indent=2)])
def test_files_that_were_joined(content, between):
    import_bytes(f"{content}{between}{content}".encode())
    assert stored() == [CLEAN, CLEAN]


def test_what_wraps_the_rows_is_left_out_with_a_warning():
    (warning,) = import_rows([{"testCases": [CLEAN], "runDuration": 2}]).warnings
    assert (stored(), "outside `testCases`" in warning) == ([CLEAN], True)


def test_a_number_keeps_its_spelling_as_text():
    numbers = '"id": 1.10, "answer": 12.50, "reference": [1e3], "rag_version": 3.10, "price": 0.10'
    import_bytes(f'{{"question": "Q?", {numbers}}}'.encode())
    found = Row.objects.values_list("key", "answer", "reference", "rag_version", "tags").get()
    assert found == ("1.10", "12.50", "1e3", "3.10", {"price": "0.10"})


def test_a_nan_is_a_missing_value_at_any_depth():
    nan = float("nan")
    imported = import_rows([CLEAN | claim(note=nan) | {"answer": nan, "tags": {"lang": nan}}])
    assert imported.warnings == ["The answer is empty (1 row)."]
    assert (Row.objects.values_list("answer", "tags").get(), Label.objects.get().note) == (
        ("", {}),
        "",
    )


def test_letter_case_does_not_matter_inside_a_row_either():
    claims = [{"Text": "x", "Labels": [{"Annotator": "a", "Verdict": "Supported"}]}]
    scores = [{"Name": "old", "Metric": "Faithfulness", "Value": 0.5}]
    assert import_rows([CLEAN | {"Claims": claims, "External Scores": scores}]).warnings == []
    assert (Label.objects.get().verdict, Score.objects.get().value) == ("supported", 0.5)


def test_a_verdict_without_a_label_is_left_out_with_a_warning():
    (warning,) = import_rows([CLEAN | {"claims": [{"text": "x", "verdict": "supported"}]}]).warnings
    assert "`verdict` was left out" in warning


def test_scores_by_name():
    import_rows([CLEAN | {"scores": {"faithfulness": 0.5, "context_recall": "N/A"}}])
    assert [score.value for score in Score.objects.all()] == [0.5, None]


def test_deepevals_joined_chunks_are_split_with_a_warning():
    given = {"input": "Q?", "actual_output": "A.", "retrieval_context": "b|a", "context": ["Ideal"]}
    warnings = import_rows([given]).warnings
    assert Row.objects.get().contexts == ["b", "a"]
    assert ["split at each `|`" in warnings[1], "`context` was left out" in warnings[0]] == [
        True,
        True,
    ]


def test_a_pipe_elsewhere_is_text():
    import_rows([CLEAN | {"contexts": "Mon | Tue"}])
    assert Row.objects.get().contexts == ["Mon | Tue"]


def test_other_keys_become_scores_and_tags_and_numbers_become_text():
    extra = {
        "faithfulness": float("nan"),
        "factual_correctness(mode=f1)": 0.5,
        "turn": 2,
        "meta": [{"a": 1}],
    }
    (warning,) = import_rows([CLEAN | extra | {"id": 7, "answer": 42}]).warnings
    assert "`meta` was left out" in warning
    assert list(Row.objects.values_list("key", "answer", "tags")) == [("7", "42", {"turn": "2"})]
    scores = [
        (score.pin.definition["metric"], score.returned, score.value)
        for score in Score.objects.all()
    ]
    assert scores == [("faithfulness", "nan", None), ("factual_correctness", "number", 0.5)]


def test_a_mapping_settles_an_ambiguous_file():
    ambiguous = [CLEAN | {"response": "The other."}]
    with pytest.raises(InputError, match="`answer` and `response` could each be the answer"):
        import_rows(ambiguous)
    with pytest.raises(InputError, match="no row has `gold`"):
        import_rows([CLEAN], mapping={"reference": "gold"})
    import_rows(ambiguous, mapping={"answer": "response"})
    assert Row.objects.get().answer == "The other."


def claim(**label):
    return {
        "claims": [{"text": "x", "labels": [{"annotator": "a", "verdict": "supported"} | label]}]
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"question": "Q", ', "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ('"text"', "must be a JSON object"),
        ({"answer": "A"}, "there is no question"),
        ({"question": "Q", "reply": "A"}, "there is no answer.*The row has: question, reply"),
        (CLEAN | {"question": " "}, "question: is empty"),
        (CLEAN | {"answer": "\udce5"}, "answer: "),
        (CLEAN | {"answer": "x" * 1_000_001}, "answer: .*at most 1000000"),
        (CLEAN | {"contexts": [[["a"]]]}, r"contexts\[0\]"),
        (CLEAN | {"contexts": ["a", ["b"]]}, r"contexts\[1\]"),
        (CLEAN | {"contexts": "['a', 'b"}, "a list written as text"),
        (CLEAN | {"contexts": "[Document(page_content=read('a'))]"}, "a list written as text"),
        ('{"question": "Q", "answer": "A", "answer": "B"}', "`answer` is given twice"),
        (CLEAN | {"claims": [{"text": "x", "Text": "y"}]}, "`text` is given twice"),
        ({"old": [CLEAN], "new": [CLEAN]}, "`old` and `new` each hold rows"),
        ({"prompt": "Q", "answer": "A", "history": [CLEAN]}, "there is no question"),
        ({"question": ["Q", "R"], "answer": ["A"]}, "do not have the same rows"),
        ("// a comment", "near '// a comment'"),
        (CLEAN | {"faithfulness": "0,5"}, "`faithfulness` is 0,5"),
        (CLEAN | claim(verdict="fine"), r"claims\[0\]: 'fine' is not a verdict"),
        (CLEAN | claim(annotator=""), r"claims\[0\].labels\[0\].annotator"),
        (CLEAN | claim(step="rating", verdict="3"), "not asked here"),
        (CLEAN | claim(evidence={"chunk": 0, "text": "z"}), "not a passage"),
        (
            CLEAN | {"human_scores": [{"annotator": "a", "metric": "m", "value": 4}]},
            "less than or equal to 1",
        ),
        (CLEAN | {"faithfulness": 87}, "Scale scores"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_stored(line, cause):
    text = f"{LINE}\n\n{line if isinstance(line, str) else json.dumps(line)}\n"
    with pytest.raises(InputError, match=f"rows.jsonl: line 3[:,] .*{cause}"):
        import_bytes(text.encode())
    assert not Dataset.objects.exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no rows"),
        (LINE.encode("utf-16"), "line 1: not UTF-8"),
        (f'{LINE}\n{{"question": "Blå"}}'.encode("cp1252"), "line 2: not UTF-8"),
        (f'[\n{LINE},\n{{"question": "Blå"}}]'.encode("cp1252"), "line 3: not UTF-8"),
        (f'[\n{LINE},\n\n{{\n"answer": 1}}]'.encode(), "line 4, row 2: there is no question"),
        (f"[\n{LINE},\n{LINE}\n".encode(), "line 3: the list has no closing"),
        (f'{{"question": "Q",\n{LINE}'.encode(), "line 2: not valid JSON.*begins on line 1"),
        (f'{{"rows": [{LINE}, {{"question": "Q"}}]}}'.encode(), "row 2 of `rows`: there is no"),
        (b"question,answer\nQ,A", "one JSON object a line"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_stored(data, cause):
    with pytest.raises(InputError, match=cause):
        import_bytes(data)
    assert not Dataset.objects.exists()


def test_rows_stay_hidden_until_the_import_ends(monkeypatch):
    dataset = dataset_of(row())

    def break_off(self, rows):
        assert Row.objects.count() == 2
        assert Row.objects.of(dataset).count() == 1
        raise KeyboardInterrupt

    monkeypatch.setattr(ScoreIntake, "add", break_off)
    with pytest.raises(KeyboardInterrupt):
        import_rows([row("q2")])
    assert Row.objects.count() == 1


def test_importing_again_adds_nothing_and_repeats_within_a_file_are_kept():
    rows = [CLEAN, CLEAN, labelled(faithfulness=0.5)]
    first, second = import_rows(rows), import_rows(rows)
    assert [
        (imported.added, imported.updated, imported.unchanged) for imported in (first, second)
    ] == [
        (3, 0, 0),
        (0, 0, 3),
    ]
    assert "repeats an earlier row" in first.warnings[0]
    assert (Label.objects.count(), Score.objects.count()) == (4, 1)


def test_the_same_id_with_other_text_is_a_new_row():
    import_rows([row()])
    imported = import_rows([row(answer="Changed.")])
    assert (imported.added, "already stored with other text" in imported.warnings[0]) == (1, True)


def test_labels_and_a_reference_can_arrive_later():
    dataset = dataset_of(row())
    assert (
        import_rows(
            [
                labelled(
                    by={"a1": ["Supported", "SUPPORTED", "Not a claim", "unsupported"]},
                    reference="R.",
                )
            ]
        ).updated
        == 1
    )
    found = ledger(dataset)
    assert (found.state.oracles, found.row.reference) == ({"faithfulness": 2 / 3}, "R.")


def test_labels_on_other_claims_than_the_fixed_ones_are_kept_aside():
    dataset = dataset_of(labelled())
    assert "only in the history" in import_rows([row(**claim())]).warnings[0]
    assert (ledger(dataset).state.verdicts, Label.objects.count()) == (FOUR, 5)


def test_the_first_file_does_not_undo_a_corrected_reference():
    lead = Person("lead", dataset_of(row(reference="Wrong.")), "lead")
    lead.post("rows/act/", action="reference", text="Right.", everything="on")
    import_rows([row(reference="Wrong.")])
    assert Row.objects.get().reference == "Right."


def test_upload():
    lead = Person("lead", dataset_of(row()), "lead")
    Dataset.objects.create(name="theirs")

    def upload(text, dataset):
        file = SimpleUploadedFile("mine.jsonl", text.encode())
        return lead.client.post("/import/", {"file": file, "dataset": dataset}, follow=True).text

    assert "mine.jsonl: line 2: not valid JSON" in upload(f"{LINE}\n{{", "new")
    assert "Another team" in upload(LINE, "theirs")
    assert "The row has: \ufffd" in upload('{"\\ud800": 1}', "new")
    assert Row.objects.count() == 1
    assert "2 added" in upload(jsonl([row("a"), row("b")]), "new")
    assert lead.user.datasets.filter(name="new").exists()


@pytest.mark.parametrize("blank", [None, float("nan"), ""])
def test_a_rating_that_was_left_blank_is_no_rating(db, blank):
    ratings = [
        {"annotator": name, "metric": "faithfulness", "value": value}
        for name, value in (("a1", blank), ("a2", 0.5))
    ]
    dataset = import_rows([row(human_scores=ratings)]).dataset
    assert [(rating.annotator, rating.value) for rating in ledger(dataset).ratings] == [("a2", 0.5)]


def test_a_stored_rag_version_of_another_spelling_is_named(db):
    dataset_of(row(rag_version="main"))
    (warning,) = import_rows([row(rag_version="MAIN")]).warnings
    assert warning.startswith("`MAIN` and `main` are two RAG versions")
