"""How well the local judge tells supported claims from the others, beside plain word overlap.

    python benchmarks/local_judge.py FILE

FILE is in the row format, with labelled claims. A claim counts if most of its labels agree on
whether it is supported. The baseline is the share of a claim's word bigrams that the chunks hold.
"""

import argparse
import json
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from evalapp.judging.local import nli
from labeling.oracle.tally import Tally
from labeling.text.sentences import sentences

RESAMPLES = 2000


def bigrams(text):
    return set(pairwise(re.findall(r"\w+", text.casefold())))


def judged(row):
    """For each claim: whether it is supported, the judge's entailment, and the overlap."""
    premises = [sentence for chunk in row["contexts"] for sentence in sentences(chunk)]
    held = set().union(*map(bigrams, row["contexts"]))
    for claim in row["claims"]:
        verdict = Tally(tuple(label["verdict"] for label in claim["labels"])).settled
        if verdict not in (None, "not_a_claim"):
            own = bigrams(claim["text"])
            entailment = nli.judge(claim["text"], premises).entailment
            yield verdict == "supported", entailment, len(own & held) / max(1, len(own))


def aucs(rows):
    claims = np.array([claim for row in rows for claim in row])
    good, bad = claims[claims[:, 0] == 1, 1:], claims[claims[:, 0] == 0, 1:]
    return mannwhitneyu(good, bad).statistic / (len(good) * len(bad))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    lines = parser.parse_args().file.read_text(encoding="utf-8").splitlines()
    rows = [list(judged(json.loads(line))) for line in lines]
    draws = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    resampled = np.array([aucs([rows[n] for n in draw]) for draw in draws])
    claims = np.array([claim for row in rows for claim in row])
    print(f"{len(claims)} claims, {int(claims[:, 0].sum())} of them supported")
    for name, weights in (("Local judge", (1, 0)), ("Bigrams", (0, 1)), ("Difference", (1, -1))):
        low, high = np.percentile(resampled @ weights, [2.5, 97.5])
        print(f"{name}: AUC {aucs(rows) @ weights:.3f} ({low:.3f} to {high:.3f})")
    passed = claims[:, 1] > 0.5
    for name, supported in (("supported", 1), ("other", 0)):
        print(f"The judge passes {passed[claims[:, 0] == supported].mean():.0%} of {name} claims")


if __name__ == "__main__":
    main()
