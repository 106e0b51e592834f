"""Rows with one kind of claim that a judge gets wrong, and judges that learn it or do not."""

import ast
import json
import re

from evalapp.aligning.models import Alignment
from evalapp.comparison.analysis import caching
from evalapp.comparison.scope import Scope
from tests.cast import dataset_of
from tests.judge import completion

RAGAS = "ragas.faithfulness"
SMALL = ("--rows", 3, "--test-rows", 8)
RULE = "A guarantee that the source does not give is unsupported."


def plan_row(number, *, is_bad=True, **fields):
    """Every sentence holds the row's own name, so a test can tell whose text a request holds."""
    name = f"plan{number}x"
    verdicts = {f"The {name} costs nine euros.": "supported"}
    if is_bad:
        verdicts[f"We guarantee refunds on {name}."] = "unsupported"
    claims = [
        {"text": text, "labels": [{"annotator": "a1", "verdict": verdict, "note": f"See {name}."}]}
        for text, verdict in verdicts.items()
    ]
    return {
        "id": name,
        "question": f"What does {name} offer?",
        "contexts": [f"Nine euros a month buys {name}. Support for {name} is by email."],
        "answer": " ".join(verdicts),
        "claims": claims,
        **fields,
    }


def plans(count=24, **settings):
    return dataset_of(*map(plan_row, range(count)), **settings)


def names_in(text):
    return set(re.findall(r"plan\d+x", text))


def measuring_names(dataset):
    """The rows of the half that measures, as the comparison has it."""
    compared, analysis = caching.current_with_tables(dataset, Scope())
    return set(compared.rows.key[~analysis.grids[0].chooses])


def instructions_and_row(request):
    """A request's text before the row that is to be judged, and the row. Rules have no row."""
    text = "\n".join(
        content if isinstance(content, str) else "".join(part["text"] for part in content)
        for content in (message["content"] for message in request["messages"])
    )
    for start_of_row in ("\ninput: ", "\nRetrieval Contexts:\n", "\nTest Case:\n", "\nText:\n"):
        if start_of_row in text:
            instructions, _, row = text.rpartition(start_of_row)
            return instructions, row
    return text, ""


def judging_by(passes, rules=(RULE,)):
    """A judge's behaviour. `passes(claim, instructions)` gives its verdict, or None for prose."""

    def behave(step, reply, request):
        instructions, row = instructions_and_row(request)
        if '{"rules":' in instructions:
            return completion({"rules": list(rules)})
        if step == "score":
            answer = row.partition("Actual Output:\n")[2].partition("\n")[0]
            return completion({"reason": "So.", "score": 9 if passes(answer, instructions) else 2})
        if step != "verdicts":
            return completion(reply)
        if "statements" in reply:
            claims = [entry["statement"] for entry in reply["statements"]]
        else:
            claims = ast.literal_eval(row.partition("Claims:\n")[2].partition("\n")[0])
        passed = [passes(claim, instructions) for claim in claims]
        if None in passed:
            return completion({"statements": [], "verdicts": []})
        if "statements" in reply:
            verdicts = [
                {"statement": claim, "reason": "So.", "verdict": int(verdict)}
                for claim, verdict in zip(claims, passed, strict=True)
            ]
            return completion({"statements": verdicts})
        words = ["yes" if verdict else "no" for verdict in passed]
        return completion({"verdicts": [{"verdict": word, "reason": "So."} for word in words]})

    return behave


def learns(claim, instructions):
    """It passes every guarantee, until its instructions or examples mention one."""
    return not ("guarantee" in claim and "guarantee" in instructions)


def copies(claim, instructions):
    """It passes every claim but those that an example fails word for word."""
    return f"Claim: {json.dumps(claim)}" not in instructions


def finished_alignment(run):
    """Gives an ordinary run a result, for tests that only need an alignment's routes to answer."""
    pin = run.pins.get()
    alignment = Alignment.objects.create(
        dataset=run.dataset,
        run=run,
        original=pin,
        winner=pin,
        spec=pin.spec,
        verdict=Alignment.Verdict.NOT_SHOWN,
        wishes={},
        max_candidates=1,
    )
    alignment.candidates.create(pin=pin, title="As it is", added={"rules": [RULE]})
