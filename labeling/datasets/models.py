"""Datasets, their imports and their rows."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from labeling.accounts.models import User
from labeling.errors import InputError
from labeling.oracle.catalogue import Catalogue, catalogue_of
from labeling.text import messages
from labeling.text.messages import Message, Source, ToolCall
from labeling.text.storable import MAX_NAME

MAX_LABELS_PER_ROW = 9
_NAMES_AT_ONCE = 200


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def open_to(self, user: User) -> "DatasetQuerySet":
        return self.all() if user.is_admin else self.filter(members=user)


class Dataset(models.Model):
    name = models.CharField(max_length=MAX_NAME, unique=True)
    members = models.ManyToManyField(User, related_name="datasets")
    created = models.DateTimeField(auto_now_add=True)
    archived = models.DateTimeField(null=True)
    # The dataset that this one's rows were made from, if there is one.
    source = models.ForeignKey("self", models.SET_NULL, null=True, related_name="derived")

    guidelines = models.TextField(blank=True)
    extra_steps = models.JSONField(default=list, blank=True)  # asked after the claims
    # Each is an `OwnQuestion`. They stand here so that whoever has the dataset needs no query.
    own_questions = models.JSONField(default=list, blank=True)
    # Maps each kind of error that a lead has renamed or merged to the name that it was given.
    kind_renames = models.JSONField(default=dict, blank=True)
    labels_per_row = models.PositiveSmallIntegerField(
        default=1, validators=[MinValueValidator(1), MaxValueValidator(MAX_LABELS_PER_ROW)]
    )
    # The share of the rows that need `labels_per_row`. The others need one label.
    overlap_percent = models.PositiveSmallIntegerField(
        default=100, validators=[MaxValueValidator(100)]
    )
    check_percent = models.PositiveSmallIntegerField(default=10, validators=[MaxValueValidator(50)])
    assisted = models.BooleanField(default=False)
    model_labelled = models.BooleanField(default=False)

    objects = DatasetQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def catalogue(self) -> Catalogue:
        """Its steps and oracles, built-in and own alike."""
        return catalogue_of(self.extra_steps, self.own_questions)

    @property
    def oracle_name(self) -> str:
        return "model-labelled oracle" if self.model_labelled else "human oracle"

    def require_open(self) -> None:
        if self.archived:
            raise InputError(f"{self} is archived, and cannot be changed. A lead can reopen it.")

    def has_tool_results(self) -> bool:
        return bool(self.pk) and Row.objects.of(self).filter(has_tool_results=True).exists()

    def rag_versions(self) -> list[str]:
        names = Row.objects.of(self).order_by("rag_version").values_list("rag_version", flat=True)
        # DISTINCT would read every row. Each query here skips the rest of the last version's rows.
        found = [""]
        while page := names.filter(rag_version__gt=found[-1])[:_NAMES_AT_ONCE]:
            found += dict.fromkeys(page)
        return found[1:]


class Import(models.Model):
    """Rows arrive in short batches, and stay hidden until one update publishes them all."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="imports")
    file_name = models.TextField()
    published = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)


class RowQuerySet(models.QuerySet["Row"]):
    def of(self, dataset: Dataset) -> "RowQuerySet":
        return self.filter(dataset=dataset, imported_by__published=True)


class Row(models.Model):
    """Only the reference, the expected tools and the tags change: other text is another row."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    imported_by = models.ForeignKey(Import, models.CASCADE, related_name="rows")
    key = models.CharField(max_length=MAX_NAME)  # the `id` of the row format
    digest = models.CharField(max_length=64)
    question_digest = models.CharField(max_length=16)
    rag_version = models.CharField(max_length=MAX_NAME, blank=True)
    reference_version = models.PositiveIntegerField(default=0)
    tags = models.JSONField(default=dict)
    conversation = models.CharField(max_length=MAX_NAME, blank=True, default="")  # its id
    # The `question_digest` with which its conversation opened. Blank if it stands alone.
    opening_digest = models.CharField(max_length=16, blank=True, default="")
    has_tool_results = models.BooleanField(default=False)
    # It has tools' results, but is labelled against its chunks alone.
    chunks_only = models.BooleanField(default=False)
    # Long text comes last, because SQLite reads a record from the front.
    question = models.TextField()
    answer = models.TextField(blank=True)
    reference = models.TextField(blank=True)
    contexts = models.JSONField(default=list)
    unscored_context = models.JSONField(default=list)  # earlier turns and tool calls
    expected_tools = models.JSONField(null=True)  # An empty list expects that no tool is called.

    objects = RowQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "digest"], name="one_row")]
        indexes = [
            models.Index(fields=["dataset", "key"]),
            models.Index(fields=["dataset", "rag_version"]),
            models.Index(fields=["question_digest"]),
            models.Index(fields=["dataset", "conversation"], name="turns_of_a_conversation"),
            models.Index(
                fields=["dataset"], condition=models.Q(has_tool_results=True), name="tool_rows"
            ),
        ]

    @property
    def tag_list(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.tags.items()]

    @property
    def messages(self) -> list[Message]:
        return messages.as_messages(self.unscored_context)

    @property
    def earlier_turns(self) -> list[Message]:
        """What came before the question, with the tool calls of those turns."""
        return messages.split_off_calls(self.messages)[0]

    @property
    def said_before(self) -> tuple[str, ...]:
        """The user's earlier messages. Replies and tool calls differ from version to version."""
        return tuple(message.text for message in self.messages if message.role == "user")

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The calls that were made between the question and the answer."""
        _, calls = messages.split_off_calls(self.messages)
        return [ToolCall(call.name, call.named_arguments, call.text) for call in calls]

    @property
    def expected_calls(self) -> list[ToolCall] | None:
        if self.expected_tools is None:
            return None
        return [ToolCall(call["name"], call.get("arguments")) for call in self.expected_tools]

    @property
    def is_about_tools(self) -> bool:
        """Whether a tool was called for this answer, or the row says which should have been."""
        return self.expected_tools is not None or bool(self.tool_calls)

    @property
    def tool_results(self) -> list[str]:
        """Each with its call, as a judge reads them, whatever the row is labelled against."""
        sources = messages.sources_of(self.contexts, self.messages)
        return [source.with_call for source in sources if source.is_tool]

    def context_for_judge(self, *, with_tool_results: bool) -> list[str]:
        chunks: list[str] = self.contexts
        return chunks + self.tool_results if with_tool_results else chunks

    @property
    def sources(self) -> list[Source]:
        """What its claims are labelled against. An evidence's `chunk` is an index into it."""
        return messages.sources_of(self.contexts, [] if self.chunks_only else self.messages)

    @property
    def source_texts(self) -> list[str]:
        return [source.text for source in self.sources]

    @property
    def background(self) -> list[Message]:
        """The earlier turns and the tool calls that are not among its sources."""
        return [
            message
            for message in self.messages
            if self.chunks_only or not messages.is_source(message, self.contexts)
        ]
