"""The routes with which an admin changes, retires and tests judges, and names the currency."""

from dataclasses import asdict
from typing import Annotated, Literal

from django.db import transaction
from ninja import Router, Status
from pydantic import Field

from evalapp.api.access import ADMINS, ApiRequest
from evalapp.api.errors import get_or_404
from evalapp.api.shapes import Body, Document, Id, Phrase, inline_enum
from evalapp.judging.connecting import testing
from evalapp.judging.endpoints.endpoint import REFUSABLE
from evalapp.judging.models import Currency, Judge, JudgeTest
from evalapp.judging.pins import judge_form
from evalapp.judging.pins.currency import set_currency
from labeling.errors import blaming
from labeling.text.storable import Json, Name

router = Router(tags=["Judges and metrics"], auth=ADMINS)


class JudgeSettings(Document):
    """All but the key, which no route gives."""

    id: int
    name: str
    kind: Annotated[Judge.Kind, inline_enum(Judge.Kind)]
    base_url: str
    model: str
    has_stored_key: bool
    api_key_env: str
    api_version: str
    timeout: float
    price_in: float | None
    price_out: float | None
    price_cached: float | None
    max_concurrency: int | None
    requests_per_minute: int | None
    temperature: float | None
    max_tokens: int | None
    ragas_max_tokens: int | None
    refuses: list[str]
    unwrap_fences: bool
    strip_thinking: bool
    retired: bool


class JudgeFields(Body):
    """Null clears a price or a limit. The defaults are those of a new judge."""

    base_url: Phrase = ""
    """Up to /chat/completions. If a key is stored, a new address needs it again."""
    model: Name = ""
    api_key: str = Field(default="", repr=False, json_schema_extra={"writeOnly": True})
    """It is stored encrypted, and never given back."""
    api_key_env: Name = ""
    """Or the name of the variable that holds it in the worker's environment."""
    api_version: Name = ""
    """Only for Azure OpenAI."""
    timeout: float = 120
    """In seconds."""
    price_in: float | None = None
    """Per million tokens."""
    price_out: float | None = None
    price_cached: float | None = None
    max_concurrency: int | None = None
    requests_per_minute: int | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    ragas_max_tokens: int | None = judge_form.NEW_JUDGE["ragas_max_tokens"]
    refuses: list[Name] = Field(default=[], description=f"Any of: {', '.join(REFUSABLE)}.")
    unwrap_fences: bool = False
    strip_thinking: bool = False


class JudgeChange(JudgeFields):
    retired: bool | None = None
    """A retired judge is offered and asked nowhere. Its pins and scores stay."""


class JudgeTestState(Document):
    id: int
    state: Literal["waiting", "ok", "warning", "failed"]
    finding: str = ""
    cure: str = ""
    said: str = ""
    """The words of the provider, or of the connection."""


class CurrencyName(Body):
    currency: Name
    """A code or a sign, such as EUR or $. Empty for none. Nothing is converted."""


def settings_of(judge: Judge) -> JudgeSettings:
    return JudgeSettings.model_validate(vars(judge) | {"has_stored_key": bool(judge.encrypted_key)})


@router.get("/judges/{int:judge_id}", response=JudgeSettings)
def get_judge(request: ApiRequest, judge_id: Id) -> JudgeSettings:
    return settings_of(_changeable_judge(judge_id))


@router.patch("/judges/{int:judge_id}", response=JudgeSettings)
@transaction.atomic
def change_judge(request: ApiRequest, judge_id: Id, body: JudgeChange) -> JudgeSettings:
    """Only the keys that you send change. Another model, address or sampling gives new pins."""
    judge = _changeable_judge(judge_id)
    changes = body.model_dump(exclude_unset=True, exclude={"retired"})
    if not judge_form.has_settings(judge, changes):
        judge = judge_form.change_judge(judge.name, **changes)
    if body.retired is not None:
        judge = judge_form.set_retired(judge.name, retired=body.retired)
    return settings_of(judge)


@router.post("/judges/{int:judge_id}/tests", response={202: JudgeTestState})
def start_judge_test(request: ApiRequest, judge_id: Id) -> Status[Json]:
    """Has a worker ask the judge one small question. Ask for the test while it is `waiting`."""
    judge = _changeable_judge(judge_id)
    judge.retired = False  # It is not saved, and may be tested before it is brought back.
    return Status(202, _test(testing.start_test(judge)))


@router.get("/judge-tests/{int:test_id}", response=JudgeTestState)
def get_judge_test(request: ApiRequest, test_id: Id) -> Json:
    return _test(get_or_404(JudgeTest.objects.all(), "test_id", test_id))


@router.get("/currency", response=CurrencyName)
def get_currency(request: ApiRequest) -> CurrencyName:
    """That of the judges' prices, and so of every cost and cap."""
    return CurrencyName(currency=Currency.current())


@router.put("/currency", response=CurrencyName)
def change_currency(request: ApiRequest, body: CurrencyName) -> CurrencyName:
    with blaming("currency"):
        return CurrencyName(currency=set_currency(body.currency))


def _changeable_judge(judge_id: int) -> Judge:
    return get_or_404(Judge.objects.filter(kind__in=judge_form.KINDS), "judge_id", judge_id)


def _test(test: JudgeTest) -> Json:
    result = testing.result_of(test.pk)
    return {"id": test.pk} | (asdict(result) if result else {"state": "waiting"})
