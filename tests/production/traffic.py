"""Finished traces by the hundred, and a rule for them."""

from evalapp.judging.runs.worker import look_for_work
from evalapp.production.sampling.drawing import draw_samples
from labeling.datasets.models import Dataset
from tests.production.spans import rag, wait

DAY = 86_400
GOOD, BAD = "Basis includes email support.", "The limit is 20 requests a day."


def send(application, numbers, *, day=0, version="v1", answer=GOOD, question=None, **tags):
    """In the order of their numbers, from noon on 1 January 2026 plus `day`."""
    spans = []
    for number in numbers:
        for sent in rag(number, question or f"Question {number}?", answer=answer, metadata=tags):
            for end in ("startTimeUnixNano", "endTimeUnixNano"):
                sent[end] = str(int(sent[end]) + (day * DAY + number) * 10**9)
            spans.append(sent)
    application.send(spans, {"service.name": "shop", "service.version": version})
    wait()
    return Dataset.objects.get(name="shop")


def work():
    draw_samples()
    look_for_work()
