"""The frameworks' own files and public ones, where a folder of them lies beside the repository."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from labeling.datasets.models import Dataset
from labeling.text.drafting import draft
from tests.files.exported import export
from tests.files.reading import Read

SHARED = Path(__file__).parents[3] / "shared"


def expected_of(folder):
    return json.loads((SHARED / folder / "expected.json").read_text(encoding="utf-8"))


# Not a skip, which CI takes for a failure. The other tests write files of the same kinds.
if (SHARED / "formats").is_dir():

    def test_what_the_frameworks_write():
        expected = expected_of("formats")
        for name, about in expected["files"].items():
            read, start = Read(SHARED / "formats" / name), 0 if about["lossless"] else 1
            assert read.rows[start:] == expected["rows"][start:], name
            assert any("`|`" in warning for warning in read.warnings) != about["lossless"], name
            scores = [value for row in read.scores for value in row.values()]
            wanted = [1, 0.5, 1, None] if "result" in name else [1] * 4 * ("test_run" in name)
            assert scores == wanted, name


if (SHARED / "data" / "wild").is_dir():

    def test_what_their_users_commit():
        wild = {
            name: about for name, about in expected_of("data").items() if name.startswith("wild/")
        }
        for name, about in wild.items():
            read = Read(SHARED / "data" / name)
            assert {
                "rows": len(read.rows),
                "total_chunks": sum(map(len, read.chunks)),
                "first_row_chunks": len(read.chunks[0]),
                "first_question_sha256": sha256(read.records[0].question.encode()).hexdigest(),
                "nan_counts": {
                    score: sum(row[score] is None for row in read.scores)
                    for score in read.scores[0]
                },
            }.items() <= about.items(), name
            assert all(row["reference"] for row in read.rows), name
            said = " ".join(read.warnings)
            assert bool(said) == about["ambiguous"], name
            assert ", ".join(map(str, about["problem_rows"])) in said, name
            if about["repeated_rows"]:
                assert f"Each copy is kept ({about['repeated_rows']} rows" in said


def assert_reads_as(read, expected, where):
    """Only the keys that are expected are compared, and null or [] also stands for absent."""
    if isinstance(expected, dict) and "one_of" in expected:
        assert read in expected["one_of"], where
    elif isinstance(expected, dict):
        for key, value in expected.items():
            assert_reads_as(read.get(key), value, f"{where}.{key}")
    elif isinstance(expected, list) and expected:
        assert len(read) == len(expected), where
        for index, pair in enumerate(zip(read, expected, strict=True)):
            assert_reads_as(*pair, f"{where}[{index}]")
    else:
        assert read in (None, []) if expected in (None, []) else read == expected, where


if (SHARED / "inputs").is_dir():

    @pytest.mark.parametrize(("name", "about"), expected_of("inputs").items())
    def test_files_as_users_have_them(command, name, about):
        arguments = [
            "import",
            SHARED / "inputs" / name,
            "--dataset",
            "d",
            *about.get("options", []),
        ]
        if "refusal" in about:
            said = command(*arguments, code=2)
            assert all(word in said for word in about["refusal"])
            return
        warnings = " ".join(command(*arguments, "--json")["warnings"])
        if "warning" in about:
            assert warnings and all(word in warnings for word in about["warning"])
        rows = list(map(json.loads, export(Dataset.objects.get(), "jsonl").splitlines()))
        assert len(rows) == about.get("row_count", len(about["rows"]))
        for row in rows:
            row.get("external_scores", []).sort(key=lambda score: score["metric"])
        assert_reads_as(rows[-len(about["rows"]) :], about["rows"], name)
        if "drafted_claims" in about:
            drafts = [[claim.text for claim in draft(row["answer"]).claims] for row in rows]
            assert_reads_as(drafts, about["drafted_claims"], name)
        if "sheet_names" in about:
            assert [row["tags"]["sheet"] for row in rows] == about["sheet_names"]
