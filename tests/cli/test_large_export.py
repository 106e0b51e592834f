import io

import httpx2
import openpyxl

from evalapp.files.exports.downloading import LARGE
from tests.cast import labelled


def test_a_large_download_is_the_file_that_the_command_writes(install):
    rows = [labelled(f"q{n}", tags={"kept": str(n > 0)}) for n in range(LARGE + 2)]
    install.prepare("import", install.write(rows), "--dataset", "d")
    install.prepare("user", "add", "lead", "--role", "admin")
    token = {"Authorization": f"Bearer {install.prepare('token', 'add', 'lead').strip()}"}
    _, url = install.serve()

    def download(format_name):
        query = {"format": format_name, "tag": "kept=True"}
        address = f"{url}api/v1/datasets/1/export"
        reply = httpx2.get(address, params=query, headers=token, timeout=120, trust_env=False)
        return reply.raise_for_status().content

    install.run("export", "d", "--format", "csv", "--filter", "tag=kept=True", "--out", "d.csv")
    assert download("csv") == (install.folder / "d.csv").read_bytes()
    book = openpyxl.load_workbook(io.BytesIO(download("xlsx")))
    assert book["Rows"].max_row == 1 + LARGE + 1
