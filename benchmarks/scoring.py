"""Faithfulness on many rows against a slow judge, beside each framework's own `evaluate`.

    python benchmarks/scoring.py

The judge is the tests' endpoint, in a process of its own. Every contender is warm, and they
take turns. evalapp's time is from the creation of the run until its last score is stored.
"""

import argparse
import contextlib
import io
import json
import statistics
import time
import warnings

from harness import installation, slow_judge

from evalapp.judging.measurement.environment import seal

LATENCY = 0.2
CONCURRENCY = 32
# The calls of a row that must come one after another. DeepEval makes two of its four at once.
IN_TURN = {"ragas": 2, "ragas-legacy": 2, "deepeval": 3}


def make_row(n):
    chunks = [" ".join(f"Plan {n} has feature {c}-{s}." for s in range(20)) for c in range(5)]
    answer = f"Plan {n} has a limit. It has support. It has an invented part. It is wrong."
    return {"id": f"q{n}", "question": f"What is plan {n}?", "contexts": chunks, "answer": answer}


def ragas_evaluate(url, rows):
    import ragas
    from openai import AsyncOpenAI
    from ragas.llms import llm_factory
    from ragas.metrics import Faithfulness

    names = {"user_input": "question", "response": "answer", "retrieved_contexts": "contexts"}
    result = ragas.evaluate(
        ragas.EvaluationDataset.from_list([{k: row[v] for k, v in names.items()} for row in rows]),
        [Faithfulness()],
        llm=llm_factory("mock", client=AsyncOpenAI(base_url=url, api_key="-")),
        run_config=ragas.RunConfig(max_workers=CONCURRENCY),
        show_progress=False,
    )
    assert result["faithfulness"] == [0.5] * len(rows)


def deepeval_evaluate(url, rows, shared_client=False):
    import deepeval
    import httpx2
    from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
    from deepeval.metrics import FaithfulnessMetric
    from deepeval.models import OpenAIModel
    from deepeval.test_case import LLMTestCase

    client = {"async_http_client": httpx2.AsyncClient()} if shared_client else {}
    cases = [
        LLMTestCase(input=r["question"], actual_output=r["answer"], retrieval_context=r["contexts"])
        for r in rows
    ]
    result = deepeval.evaluate(
        cases,
        [FaithfulnessMetric(model=OpenAIModel("mock", api_key="-", base_url=url, **client))],
        async_config=AsyncConfig(max_concurrent=CONCURRENCY),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
        cache_config=CacheConfig(write_cache=False),
    )
    assert [case.metrics_data[0].score for case in result.test_results] == [0.75] * len(rows)


def timed(evaluate, url, folder, **options):
    def run(rows):
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            began = time.perf_counter()
            evaluate(url, rows, **options)
            return time.perf_counter() - began

    return run


def ours(site, family):
    def run(rows):
        name = f"set{time.monotonic_ns()}"  # new text each time, so that no score is reused
        site.load(name, (row | {"question": f"{row['question']} {name}"} for row in rows))
        asked = ["--metric", f"{family}.faithfulness", "--concurrency", CONCURRENCY]
        done = json.loads(site.run("run", name, "--judge", "mock", *asked, "--wait", "--json"))
        assert (done["outcomes"], done["reused"]) == ({"scored": len(rows)}, 0)
        return done["seconds"]

    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="a word in the names of the contenders to run")
    options = parser.parse_args()
    rows = [make_row(n) for n in range(options.rows)]
    seal()
    warnings.simplefilter("ignore")
    with slow_judge(LATENCY) as url, installation() as site:
        site.run("judge", "add", "mock", "--base-url", url, "--model", "mock")
        contenders = {
            ("ragas", "ragas.evaluate"): timed(ragas_evaluate, url, site.folder),
            ("ragas", "evalapp"): ours(site, "ragas"),
            ("ragas-legacy", "evalapp"): ours(site, "ragas-legacy"),
            ("deepeval", "deepeval.evaluate"): timed(deepeval_evaluate, url, site.folder),
            ("deepeval", "deepeval.evaluate with a shared client"): timed(
                deepeval_evaluate, url, site.folder, shared_client=True
            ),
            ("deepeval", "evalapp"): ours(site, "deepeval"),
        }
        contenders = {key: run for key, run in contenders.items() if options.only in " ".join(key)}
        with site.working(CONCURRENCY):
            time.sleep(5)  # or the first run would start a worker of its own
            for run in contenders.values():
                run(rows[:CONCURRENCY])
            rounds = [[run(rows) for run in contenders.values()] for _ in range(options.rounds)]
    medians = dict(zip(contenders, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    for (family, name), seconds in medians.items():
        limit = IN_TURN[family] * LATENCY * len(rows) / CONCURRENCY
        print(f"{family}.faithfulness, {name}: {seconds:.1f} s, {seconds / limit:.2f} × the limit")
        for (_, other), theirs in medians.items():
            if name == "evalapp" and other.startswith(family.removesuffix("-legacy")):
                print(f"  {seconds / theirs:.2f} × {other}")


if __name__ == "__main__":
    main()
