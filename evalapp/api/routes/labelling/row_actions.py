"""The route that does to rows what the Rows page does: assign, exclude, make checks, and so on."""

from ninja import Router
from pydantic import Field

from evalapp.api.access import ApiRequest
from evalapp.api.filters import RowFilters
from evalapp.api.shapes import Body, Document, Id
from evalapp.judging.runs.selecting import filter_states
from labeling.accounts.models import User
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import RowState
from labeling.annotation.views.forms import ActionForm, cleaned_or_refuse
from labeling.annotation.views.row_actions import apply_action
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import FilledName, Name, Text

dataset_router = Router(tags=["Disputes and decisions"])

MAX_ROW_IDS = 10_000
_ACTIONS = "\n".join(f"- `{name}`: {title}" for name, title in ActionForm.ACTIONS.items())


class ChosenRows(RowFilters, Body):
    """The filters of the Rows page. With none of them, all rows."""


class RowAction(Body):
    """Give either `row_ids` or `filters`."""

    action: FilledName = Field(
        description=_ACTIONS, json_schema_extra={"enum": list(ActionForm.ACTIONS)}
    )
    row_ids: list[Id] | None = Field(default=None, max_length=MAX_ROW_IDS)
    filters: ChosenRows | None = None
    member: Name = ""
    """For `assign`, the person's name."""
    text: Text = ""
    """For `exclude` the reason, and for `reference` the new reference."""


class ActionResult(Document):
    chosen: int
    done: int
    """The others needed no change, or did not qualify, as an unsettled row does not for `check`.
    A `reference` also reaches the same question in other RAG versions."""


@dataset_router.post("/rows/actions", response=ActionResult)
def act_on_rows(request: ApiRequest, body: RowAction) -> ActionResult:
    dataset = request.dataset
    member = _member_named(dataset, body.member) if body.member else None
    fields = {"action": body.action, "text": body.text, "member": member and member.pk}
    text = cleaned_or_refuse(ActionForm(dataset, fields))["text"]
    row_ids = _chosen_rows(dataset, body)
    done = apply_action(dataset, request.user, body.action, row_ids, member=member, text=text)
    return ActionResult(chosen=len(row_ids), done=done)


def _member_named(dataset: Dataset, name: str) -> User:
    if member := dataset.members.filter(username__iexact=name).first():
        return member
    raise InputError(f"{dataset} has no member {name!r}.").at("member")


def _chosen_rows(dataset: Dataset, body: RowAction) -> list[int]:
    if body.filters is not None and body.row_ids is None:
        return list(filter_states(dataset, body.filters.filters).values_list("pk", flat=True))
    if body.filters is not None or body.row_ids is None:
        raise InputError("Give either `row_ids` or `filters`.").at("row_ids")
    states = RowState.objects.of(dataset).values_list("pk", flat=True)
    found = {pk for batch in in_batches(body.row_ids) for pk in states.filter(pk__in=batch)}
    for index, row_id in enumerate(body.row_ids):
        if row_id not in found:
            raise InputError(f"{dataset} has no row {row_id}.").at("row_ids", index)
    return sorted(found)
