"""Says what a dataset's own questions are and how far they are labelled, for every output."""

from dataclasses import dataclass
from datetime import datetime

from labeling.annotation.leading.searching import count_rows_with_labels
from labeling.annotation.models import RowState, Stage
from labeling.datasets.models import Dataset
from labeling.oracle.own_questions import OwnQuestion, Per, Scale, YesNo, step_of_version
from labeling.text.plurals import counted


@dataclass(frozen=True)
class VersionDetail:
    version: int
    step: str  # its name on a sheet
    text: str
    guidelines: str
    scale: Scale
    per: Per
    good: YesNo
    created: datetime | None
    labelled_rows: int

    @property
    def form_in_words(self) -> str:
        if self.scale == Scale.ONE_TO_FIVE:
            return f"1 to 5 for each {self.per}, and 5 is best"
        return f"Yes or no for each {self.per}, and {self.good} is good"


@dataclass(frozen=True)
class QuestionDetail(VersionDetail):
    """A question in its present version, with all its versions."""

    key: str
    retired: bool
    versions: list[VersionDetail]

    def state_of(self, version: VersionDetail) -> str:
        if version.version != self.version:
            return "replaced"
        return "retired" if self.retired else "asked"


def list_questions(dataset: Dataset) -> list[QuestionDetail]:
    return [detail_of(dataset, question) for question in dataset.catalogue.questions.values()]


def detail_of(dataset: Dataset, question: OwnQuestion) -> QuestionDetail:
    versions = []
    for number, version in enumerate(question.versions, 1):
        step = step_of_version(question.key, number)
        rows = count_rows_with_labels(dataset, step)
        versions.append(VersionDetail(number, step, labelled_rows=rows, **version.model_dump()))
    present = vars(versions[question.version - 1])
    return QuestionDetail(key=question.key, retired=question.retired, versions=versions, **present)


def describe_standing(dataset: Dataset, question: OwnQuestion) -> str:
    """What a lead needs to know after they have changed a question."""
    detail = detail_of(dataset, question)
    if question.retired:
        return f"{question.key} is retired, so nobody is asked it. Its labels and its oracle stay."
    sentences = [
        f"Annotators are asked “{detail.text}” ({question.key}, version {question.version})."
    ]
    for other in detail.versions:
        if other.labelled_rows and other.version != question.version:
            rows = counted(other.labelled_rows, "row")
            sentences.append(
                f"Version {other.version} keeps its labels on {rows}. They do not count."
            )
    waiting = RowState.objects.of(dataset).filter(stage=Stage.WAITING).count()
    sentences.append(f"Rows in the queue: {waiting:,}.")
    return " ".join(sentences)
