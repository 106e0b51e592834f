"""How much longer a submit and /healthz take while leads ask for long work, eight at a time.

    python benchmarks/long_work.py [--rows N] [--database SQLite|PostgreSQL]

Each figure is a ratio to the median of the same request on the idle server.
"""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

from harness import DATABASES, Browser, installation
from labelling import Annotator
from scoring import make_row

AT_ONCE = 8
PAUSE = 0.1  # seconds between two requests that are timed
LONG_WORK = {
    "workbooks": "/d/1/export/dataset.xlsx",
    "exports by the API": "/api/v1/datasets/1/export?format=jsonl",
    "reports by the API": "/api/v1/datasets/1/report",
    "HTML reports": "/d/1/compare/report.html",
    "Compare pages": "/d/1/compare/",
}


def scored_row(number):
    score = {"name": "earlier", "metric": "faithfulness", "value": number % 10 / 10}
    rating = {"annotator": "model", "metric": "faithfulness", "value": number % 7 / 7}
    return make_row(number) | {"external_scores": [score], "human_scores": [rating]}


def fetch(url, headers):
    with urlopen(Request(url, headers=headers)) as response:
        while response.read(2**20):
            pass


def timed(action, is_over):
    seconds = []
    while not seconds or not is_over():
        time.sleep(PAUSE)
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    return seconds


def measure(probes, requests=()):
    """The times of each probe while the requests last, or for three seconds if there are none."""
    with ThreadPoolExecutor(AT_ONCE + len(probes)) as pool:
        pending = [pool.submit(fetch, *request) for request in requests]
        pending = pending or [pool.submit(time.sleep, 3)]
        timings = {
            name: pool.submit(timed, action, lambda: all(work.done() for work in pending))
            for name, action in probes.items()
        }
        for work in pending:
            work.result()
        return {name: timing.result() for name, timing in timings.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000)
    parser.add_argument("--database", choices=DATABASES, default="SQLite")
    options = parser.parse_args()
    with installation(options.database) as site:
        site.load("bench", map(scored_row, range(options.rows)))
        for role in ("lead", "annotator"):
            account = ["--role", role, "--dataset", "bench", "--password-env", "PASSWORD"]
            site.run("user", "add", role, *account)
        token = site.run("token", "add", "lead").strip()
        with site.serving() as port:
            root, annotator = f"http://127.0.0.1:{port}", Annotator(port)
            cookies = "; ".join(map("=".join, Browser(port, "lead").cookies.items()))
            headers = {"Cookie": cookies, "Authorization": f"Bearer {token}"}
            probes = {
                "submit": lambda: annotator.submit_and_next(keep_alive=False),
                "/healthz": lambda: fetch(f"{root}/healthz", {}),
            }
            time.sleep(5)  # for the worker to start
            for work, path in LONG_WORK.items():
                idle = {name: statistics.median(times) for name, times in measure(probes).items()}
                began = time.perf_counter()
                busy = measure(probes, [(root + path, headers)] * AT_ONCE)
                print(f"{AT_ONCE} {work}, in {time.perf_counter() - began:.1f} s")
                for name, times in busy.items():
                    median, longest = statistics.median(times) / idle[name], max(times) / idle[name]
                    print(f"  {name}: median {median:.1f} ×, longest {longest:.0f} ×")


if __name__ == "__main__":
    main()
