"""Two questions with opposite labels on the same rows, and a judge that can answer both."""

from evalapp.judging.pins.drafted_judge import draft_judge
from evalapp.own_questions.changing import add_question
from labeling.datasets.models import Dataset
from tests.aligning.scene import instructions_and_row
from tests.cast import dataset_of, row
from tests.comparison.deciding.rows import keys
from tests.judge import completion

KIND, CITED = "Is the tone kind?", "Is every citation right?"


def answered(key, is_kind, **fields):
    """A kind answer cites nothing, and a curt one does."""
    verdicts = {"tone": is_kind, "cited": not is_kind}
    labels = [
        {"annotator": "a1", "step": step, "verdict": "yes" if is_good else "no"}
        for step, is_good in verdicts.items()
    ]
    answer = f"Thanks for asking about {key}." if is_kind else f"Read {key} in [1]."
    return row(key, answer=answer, row_labels=labels, **fields)


def rows_in_halves(choosing=4, measuring=4):
    """Every second row of each half is kind."""
    chosen = [*keys(True)[:choosing], *keys(False)[:measuring]]
    return [answered(key, number % 2 == 0) for number, key in enumerate(chosen)]


def asking(*rows, name="support", **questions):
    """A dataset with these questions by their keys, by default the two opposite ones."""
    dataset = Dataset.objects.create(name=name)
    for key, fields in (questions or {"tone": {"text": KIND}, "cited": {"text": CITED}}).items():
        add_question(dataset, key, **fields)
    return dataset_of(*rows, name=name)


def drafted(dataset, key):
    return draft_judge(dataset.catalogue, dataset.catalogue.questions[key]).spec


def reading_the_question(step, reply, request):
    """Gives 9 for a yes to the question in its steps, and 2 for a no."""
    instructions, row_text = instructions_and_row(request)
    is_yes = ("[1]" if CITED in instructions else "Thanks") in row_text
    return completion({"reason": "So.", "score": 9 if is_yes else 2} if step == "score" else reply)


def with_scores(rows, name, metric):
    """Adds an imported score that is high for the kind answers."""
    for fields in rows:
        value = 0.9 if "Thanks" in fields["answer"] else 0.2
        score = {"name": name, "metric": metric, "value": value}
        fields.setdefault("external_scores", []).append(score)
    return rows


def compared_with(command, *options, dataset="support"):
    return [pin["compared_with"] for pin in command("report", dataset, *options, "--json")["pins"]]
