"""A question, labels on it, and an export, for the tests of own questions."""

import io
import json

from evalapp.files.exports.exporting import FORMATS
from evalapp.files.exports.selection import Options, Selection
from evalapp.own_questions.changing import add_question
from labeling.datasets.models import Dataset
from tests.cast import ledger

CITES = "Is every citation right?"


def ask(dataset, key="cites", text=CITES, **fields):
    return add_question(dataset, key, text=text, **fields)


def said(verdict, annotator="a1", step="cites", **fields):
    return {"annotator": annotator, "step": step, "verdict": verdict, **fields}


def today(dataset):
    return Dataset.objects.get(pk=dataset.pk)


def oracles(dataset, key="q1", **filters):
    return ledger(today(dataset), key, **filters).state.oracles


def exported(dataset, format_name="jsonl", **options):
    out = io.BytesIO()
    FORMATS[format_name].write(Selection(today(dataset), Options(**options)), out)
    return out.getvalue()


def exported_rows(dataset, **options):
    return [json.loads(line) for line in exported(dataset, **options).splitlines()]
