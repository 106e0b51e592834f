import io

import httpx2
import openpyxl

from evalapp.files.exports.downloading import LARGE
from tests.cast import labelled
from tests.installation import query


def test_a_large_download_is_the_file_that_the_command_writes(install):
    scores = [{"name": "x", "metric": "faithfulness", "value": 0.5}]
    rows = [
        labelled(f"q{n}", tags={"kept": str(n > 0)}, external_scores=scores)
        for n in range(LARGE + 2)
    ]
    install.prepare("import", install.write(rows), "--dataset", "d")
    install.prepare("user", "add", "lead", "--role", "admin")
    token = {"Authorization": f"Bearer {install.prepare('token', 'add', 'lead').strip()}"}
    _, url = install.serve()

    def request(format_name, **further):
        asked = {"format": format_name, "tag": "kept=True", **further}
        address = f"{url}api/v1/datasets/1/export"
        return httpx2.get(address, params=asked, headers=token, timeout=120, trust_env=False)

    def download(format_name):
        return request(format_name).raise_for_status().content

    install.run("export", "d", "--format", "csv", "--filter", "tag=kept=True", "--out", "d.csv")
    assert download("csv") == (install.folder / "d.csv").read_bytes()
    book = openpyxl.load_workbook(io.BytesIO(download("xlsx")))
    assert book["Rows"].max_row == 1 + LARGE + 1

    # The process that writes the file also notes whose scores were seen, and refuses bad input.
    assert query(install.environment, "SELECT COUNT(*) FROM annotation_exposure") == [(LARGE + 1,)]
    refused = request("csv", slice="tag:no=such")
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "slice")
