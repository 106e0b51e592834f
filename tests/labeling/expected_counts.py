"""What the pages should count, worked out from a dataset's export without the product's code.

It knows the steps `support` and `coverage`, labels by people, and no decisions.
"""

from collections import Counter


class ExportedRow:
    def __init__(self, line, settings):
        labelling = line["labelling"]
        self.name = (line["id"], line["rag_version"])
        self.is_excluded = "exclusion" in labelling
        self.is_unshaped = bool(line["answer"]) and "answer" not in labelling.get(
            "fixed_claims", []
        )
        self.required = labelling.get("labels_required", settings["labels_per_row"])
        # For each thing that is asked, everyone's present label on it.
        self.claims = [claim["labels"] for claim in line["claims"]]
        self.asked = list(self.claims)
        if "coverage" in settings["extra_steps"]:
            newest = {label["annotator"]: label for label in line.get("row_labels", [])}
            self.asked.append(list(newest.values()))

    @property
    def lacking(self):
        return [labels for labels in self.asked if len(labels) < self.required]

    def is_disputed(self, labels):
        verdicts = Counter(label["verdict"] for label in labels)
        return len(labels) >= self.required and 2 * max(verdicts.values()) <= len(labels)

    @property
    def stage(self):
        if self.is_excluded:
            return "excluded"
        if self.is_unshaped or self.lacking:
            return "waiting"
        if any(self.is_disputed(labels) for labels in self.asked):
            return "disputed"
        return "done" if self.asked else "empty"

    def waits_for(self, name):
        labellers = [{label["annotator"] for label in labels} for labels in self.lacking]
        can_add = self.is_unshaped or any(name not in names for names in labellers)
        return can_add and not self.is_excluded


def agreement_counts(rows):
    """Excluded rows are left out, and a carried label is not counted a second time."""
    labels, claims, disputed, rows_by_annotator = 0, 0, 0, Counter()
    for row in rows:
        if row.is_excluded:
            continue
        annotators = set()
        for given in row.claims:
            made_here = [label for label in given if not label.get("carried")]
            labels += len(made_here)
            claims += bool(made_here)
            disputed += row.is_disputed(given)
            annotators.update(label["annotator"] for label in made_here)
        rows_by_annotator.update(annotators)
    return {"labels": labels, "claims": claims, "disputed": disputed, "rows": rows_by_annotator}
