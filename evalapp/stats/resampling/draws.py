"""Draws the resamples. They are seeded, so the same number of questions always gets the same."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from evalapp.stats.figure import Ints

RESAMPLES = 1000
_BLOCK = 100_000  # counts at a time, which keeps them in the processor's cache
# A statistic makes many arrays of a block. If each were larger, the allocator would ask the
# operating system for fresh memory every time, which takes as long as the arithmetic.
_NUMBERS_OF_A_BLOCK = 16_000
# Kept resamples take a kilobyte for each question.
_FEW_QUESTIONS = 1000
_MOST_QUESTIONS_KEPT = 100_000


def resamples(questions: int, width: int = 1) -> Iterator[Ints]:
    """How often each resample holds each question, with a line for each resample, in blocks.

    `width` is how many numbers the caller makes of one resample. It decides only the blocks' size.
    """
    if questions > _MOST_QUESTIONS_KEPT:
        yield from _draw(questions)
        return
    counts = _of_few(questions) if questions <= _FEW_QUESTIONS else _of_many(questions)
    at_once = max(1, min(_BLOCK // questions, _NUMBERS_OF_A_BLOCK // width))
    for done in range(0, RESAMPLES, at_once):
        yield counts[done : done + at_once]


@lru_cache(maxsize=32)  # each slice and each half has a number of questions of its own
def _of_few(questions: int) -> Ints:
    return np.concatenate(list(_draw(questions)))


@lru_cache(maxsize=1)
def _of_many(questions: int) -> Ints:
    return np.concatenate(list(_draw(questions)))


def _draw(questions: int) -> Iterator[Ints]:
    generator = np.random.default_rng(0)
    at_once = max(1, _BLOCK // questions)
    for done in range(0, RESAMPLES, at_once):
        lines = min(at_once, RESAMPLES - done)
        drawn = generator.integers(questions, size=(lines, questions))
        # Each resample gets a range of numbers of its own, so that one bincount counts them all.
        drawn += np.arange(lines)[:, None] * questions
        counts = np.bincount(drawn.ravel(), minlength=drawn.size)
        yield counts.reshape(lines, questions).astype(np.uint8)
