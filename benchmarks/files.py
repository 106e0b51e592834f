"""Import and export over HTTP, beside Label Studio, and on ten times the rows.

    python benchmarks/files.py --peer FOLDER --venv FOLDER

--peer and --venv are as for labelling.py. Both programs get the same rows, of which 200 are
labelled at the export. All the while, an annotator submits a row a second in another dataset.
"""

import json
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path

from harness import Browser, beside_peer, installation, peak_megabytes
from labelling import Annotator

LABELLED = 200
FORMATS = ("csv", "xlsx", "jsonl", "labelling", "ragas", "deepeval")


def upload(browser, path):
    """As the button “Import now” does. Returns when the rows are there."""
    fields = {"dataset": "bench", "now": ""}
    head = "".join(
        f'--edge\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
        for name, value in fields.items()
    )
    head += '--edge\r\nContent-Disposition: form-data; name="file"; filename="rows.jsonl"\r\n\r\n'
    body = head.encode() + path.read_bytes() + b"\r\n--edge--\r\n"
    began = time.perf_counter()
    response = browser.send("/import/", body, "multipart/form-data; boundary=edge")
    response.read()
    page = urllib.parse.urlsplit(response.headers["Location"]).path
    while 'id="progress"' in (text := browser.request(page)):
        time.sleep(0.1)
    assert " added" in text, text
    return time.perf_counter() - began


def download(browser, name):
    began = time.perf_counter()
    response = browser.send(f"/d/2/export/dataset.{name}")
    while response.read(2**20):
        pass
    return time.perf_counter() - began


def keep_labelling(port, stop, waits):
    annotator = Annotator(port)
    while not stop.wait(1):
        waits.append(annotator.submit_and_next(keep_alive=True))


def largest_peak(server):
    """Of the server or its worker, whichever has held more."""
    children = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    return max(map(peak_megabytes, (server, *children)))


def measure_evalapp(make_row, rows):
    with installation() as site:
        site.load("other", (make_row(index, seed=1) for index in range(1, 2001)))
        for name, role in (("annotator", "annotator"), ("lead", "admin")):
            member = ["--role", role, "--dataset", "other", "--password-env", "PASSWORD"]
            site.run("user", "add", name, *member)
        with (path := site.folder / "bench.jsonl").open("w") as file:
            for index in range(1, rows + 1):
                file.write(json.dumps(make_row(index, 0, int(index <= LABELLED))) + "\n")
        with site.serving() as port:
            time.sleep(5)  # for the worker to start
            browser, stop, waits = Browser(port, "lead"), threading.Event(), []
            (labeller := threading.Thread(target=keep_labelling, args=(port, stop, waits))).start()
            try:
                found = {"import": upload(browser, path)}
                found |= {name: download(browser, name) for name in FORMATS}
            finally:
                stop.set()
                labeller.join()
            return found, sorted(waits), largest_peak(site.server.pid)


def measure_label_studio(peer, venv, rows):
    peer.ensure_venv(venv)
    with tempfile.TemporaryDirectory() as folder:
        server = peer.Server(venv, Path(folder))
        try:
            server.start()
            (client := peer.Client(server.port)).log_in(server.password)
            settings = {"title": "Claims", "label_config": peer.label_config()}
            project = client.post("/api/projects/", settings)["id"]
            imported = peer.measure_import(client, project, rows)["import_s"]
            peer.measure_rounds(server, client, project, LABELLED)
            return imported, peer.measure_export(client, project, rows, LABELLED)["export_csv_s"]
        finally:
            server.stop()


def main():
    options = beside_peer(__doc__)
    import label_studio
    from make_rows import make_row

    rows = options.rows
    their_import, their_csv = measure_label_studio(label_studio, options.venv.absolute(), rows)
    (small, *_), (large, waits, peak) = (measure_evalapp(make_row, n) for n in (rows, 10 * rows))
    print(f"Label Studio, {rows:,} rows: import {their_import:.2f} s, CSV {their_csv:.2f} s")
    print(f"| | {rows:,} rows | To Label Studio | {10 * rows:,} rows | Ratio |")
    for name, seconds in small.items():
        theirs = their_import if name == "import" else their_csv
        ratios = f"{seconds / theirs:.2f} × | {large[name]:.1f} s | {large[name] / seconds:.1f} ×"
        print(f"| {name} | {seconds:.2f} s | {ratios} |")
    middle, longest = (1000 * waits[place] for place in (len(waits) // 2, -1))
    print(f"{len(waits)} submits meanwhile: median {middle:.0f} ms, longest {longest:.0f} ms")
    print(f"Peak memory of one process: {peak:.0f} MB")


if __name__ == "__main__":
    main()
