"""How often the 95% intervals hold the truth.

    python benchmarks/intervals.py

Each world is one seeded dataset in which every oracle is known. Each draw labels 200 of its rows.
"""

from statistics import NormalDist

import numpy as np

from evalapp.stats.auc import auc
from evalapp.stats.bootstrap import means
from evalapp.stats.figure import rate, rate_of
from evalapp.stats.prediction import true_mean
from evalapp.stats.weighted import weighted_mean

ROWS, LABELS, DRAWS = 10_000, 200, 1000
WORLDS = {
    "A fair judge": {},
    "A biased judge": {"passes_bad": 0.6},
    "Biased, and failing on 30% of bad answers and 5% of good": {"passes_bad": 0.6, "fails": 0.3},
    "The same, and a tenth of the answers decline": {
        "passes_bad": 0.6,
        "fails": 0.3,
        "declines": 0.1,
    },
}


def world(generator, passes_bad=0.1, fails=0.0, declines=0.0):
    """Oracles and scores, from a verdict on each of one to six claims a row."""
    claims = generator.integers(1, 7, ROWS)
    supported = generator.binomial(claims, generator.beta(2, 0.7, ROWS))
    passed = generator.binomial(supported, 0.95) + generator.binomial(
        claims - supported, passes_bad
    )
    oracles, scores = supported / claims, passed / claims
    scores[generator.random(ROWS) < np.where(oracles < 1, fails, fails / 6)] = np.nan
    declining = generator.random(ROWS) < declines
    oracles[declining], scores[declining] = np.nan, 0
    return oracles, scores


def coverage(generator, oracles, scores):
    questions, errors = np.arange(ROWS), scores - oracles
    truths = [np.nanmean(values) for values in (errors, abs(errors), oracles)]
    held, widths = np.zeros(3), np.zeros(2)
    for _ in range(DRAWS):
        labelled = generator.permutation(ROWS) < LABELS
        seen = np.where(labelled, oracles, np.nan)
        found = means(questions, scores - seen, abs(scores - seen))
        found.append(true_mean(questions, labelled, seen, scores))
        alone = true_mean(questions, labelled, seen, scores * np.nan)
        held += [
            figure.interval[0] <= truth <= figure.interval[1]
            for figure, truth in zip(found, truths, strict=True)
        ]
        widths += np.ptp([found[2].interval, alone.interval], axis=1)
    return held / DRAWS, widths[0] / widths[1]


def sampled_coverage(generator, traces, perfect):
    """A tenth of the traces, and the first 30, which are worse than the rest."""
    scores = np.where(generator.random(traces) < perfect, 1, generator.integers(4, size=traces) / 4)
    scores[:30] /= 2
    chances = np.where(np.arange(traces) < 30, 1, 0.1)
    drawn = (generator.random(traces) < chances for _ in range(DRAWS))
    intervals = (weighted_mean(scores[rows], 1 / chances[rows]).interval for rows in drawn)
    return np.mean([low <= scores.mean() <= high for low, high in intervals])


def auc_coverage(generator, questions, answers):
    """A quarter of the answers is bad. The answers to one question share half of their luck."""
    truth, held = NormalDist().cdf(1.2 / 2**0.5), 0
    of_row = np.arange(questions).repeat(answers)
    for _ in range(DRAWS):
        bad = (shared_luck(generator, of_row) < NormalDist().inv_cdf(0.25)) * 1.0
        interval = auc(of_row, shared_luck(generator, of_row) - 1.2 * bad, bad).interval
        held += interval is None or interval[0] <= truth <= interval[1]
    return held / DRAWS


def rate_coverage(generator, questions, answers, truth):
    """With the interval that allows for shared questions, and with Wilson's plain one."""
    of_row, held = np.arange(questions).repeat(answers), np.zeros(2)
    for _ in range(DRAWS):
        hits = shared_luck(generator, of_row) < NormalDist().inv_cdf(truth)
        both = rate(of_row, hits, np.ones(len(hits), bool)), rate_of(int(hits.sum()), len(hits))
        held += [low <= truth <= high for low, high in (found.interval for found in both)]
    return held / DRAWS


def shared_luck(generator, of_row):
    of_question = generator.normal(size=of_row.max() + 1)[of_row]
    return (of_question + generator.normal(size=len(of_row))) / 2**0.5


def main():
    print("| World | Bias | Mean error | True mean | Its width, to that from labels alone |")
    print("|---|---|---|---|---|")
    for seed, (name, options) in enumerate(WORLDS.items()):
        generator = np.random.default_rng(seed)
        shares, width = coverage(generator, *world(generator, **options))
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {width:.2f} × |")
    print("\n| Perfect scores | 200 traces | 1,000 | 10,000 |\n|---|---|---|---|")
    for perfect in (0.6, 0.9):
        shares = (sampled_coverage(generator, traces, perfect) for traces in (200, 1000, 10_000))
        print(f"| {perfect:.0%} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    print("\n| Questions × answers | AUC | A rate of 5% | Of 30% | Of 30%, by plain Wilson |")
    print("|---|---|---|---|---|")
    for size in ((60, 1), (30, 3), (70, 6)):
        rare, _ = rate_coverage(generator, *size, 0.05)
        shares = auc_coverage(generator, *size), rare, *rate_coverage(generator, *size, 0.3)
        print(f"| {size[0]} × {size[1]} | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main()
