"""The routes for a dataset's aims and phrases that decline, and for signing its decision."""

from ninja import Query, Router, Status
from pydantic import Field

from evalapp.api.access import ApiRequest
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Body, Document, Phrase
from evalapp.comparison.analysis import caching
from evalapp.comparison.deciding.aims import aims_of, set_aims
from evalapp.comparison.declines.counting import DeclineCounts, count_declines
from evalapp.comparison.declines.phrases import change_phrases
from evalapp.comparison.models import Signature
from evalapp.comparison.scope import Scope
from evalapp.signing.as_json import signed_json
from evalapp.signing.signatures import sign
from evalapp.signing.staleness import check
from evalapp.stats.aims import Aims
from evalapp.stats.decision import State
from labeling.text.storable import Json, Name, Text

dataset_router = Router(tags=["Reports"])


class NewAims(Body):
    catch: float = Field(examples=[0.7])
    """The smallest share of the bad answers to catch."""
    block: float = Field(examples=[0.3])
    """The largest share of the good answers to block."""


class PhraseChanges(Body):
    """Each phrase is text, not a pattern. Capitals and punctuation do not matter."""

    add: list[Text] = Field(default=[], examples=[["That is outside my area"]])
    remove: list[Text] = []


class Signing(Body):
    """Give the same rows and labels as you asked the report for."""

    fingerprint: Name
    """From the report's decision. Nothing is signed if the decision has changed since."""
    rag_version: Name = ""
    slice: Phrase = ""
    blind: bool = False
    ratings: bool | None = None


class SignedDecision(Document):
    id: int
    oracle: str
    state: State
    pin: str
    threshold: float
    statement: list[str]
    """The decision in the words in which it was signed."""
    snapshot: str
    author: str
    time: str
    stale: list[str]
    """Why it no longer holds. It is empty while it holds."""
    gate: str | None
    gate_file: Json | None
    """Save it as a file for `evalapp gate --config`."""


@dataset_router.get("/aims", response=Aims)
def get_aims(request: ApiRequest) -> Aims:
    return aims_of(request.dataset)


@dataset_router.put("/aims", response=Aims)
def change_aims(request: ApiRequest, body: NewAims) -> Aims:
    set_aims(request.dataset, Aims(body.catch, body.block))
    return aims_of(request.dataset)


@dataset_router.get("/declines", response=DeclineCounts)
def get_declines(request: ApiRequest) -> DeclineCounts:
    """How many answers decline by their text, and how many each of your own phrases finds."""
    return count_declines(request.dataset)


@dataset_router.patch("/declines", response=DeclineCounts)
def change_declines(request: ApiRequest, body: PhraseChanges) -> DeclineCounts:
    """Adds and removes phrases with which your system declines. The others stay."""
    change_phrases(request.dataset, body.add, body.remove)
    return count_declines(request.dataset)


@dataset_router.get("/signatures", response=Page[SignedDecision])
def list_signatures(request: ApiRequest, query: Query[Paging]) -> Page[Json]:
    signatures = Signature.objects.filter(dataset=request.dataset)
    return paginate(signatures, query, lambda on_page: map(_as_json, on_page))


@dataset_router.post("/signatures", response={200: SignedDecision, 201: SignedDecision})
def sign_decision(request: ApiRequest, body: Signing) -> Status[Json]:
    """Takes a snapshot and saves the threshold. A decision that is signed already gives 200."""
    scope = Scope.of(body.model_dump())
    with caching.left_to_workers():
        signature, is_new = sign(request.dataset, scope, body.fingerprint, request.user.username)
    return Status(201 if is_new else 200, _as_json(signature))


def _as_json(signature: Signature) -> Json:
    with caching.left_to_workers():
        return signed_json(check(signature, wait=True))
