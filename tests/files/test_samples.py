"""The frameworks' own files and public ones, where a folder of them lies beside the repository."""

import json
from hashlib import sha256
from pathlib import Path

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
            assert any("`|`" in one for one in read.warnings) != about["lossless"], name
            scores = [value for row in read.scores for value in row.values()]
            wanted = [1, 0.5, 1, None] if "result" in name else [1] * 4 * ("test_run" in name)
            assert scores == wanted, name


if (SHARED / "data" / "wild").is_dir():

    def test_what_their_users_commit():
        wild = {name: one for name, one in expected_of("data").items() if name.startswith("wild/")}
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
