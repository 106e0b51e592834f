"""Makes instances of a model as unpickling does, in a tenth of the time of its constructor."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model
from django.db.models.base import ModelState

AnyModel = TypeVar("AnyModel", bound=Model)


class Defaults(NamedTuple):
    """What a model's fields hold if no value is given, by the names of their attributes."""

    fixed: dict[str, Any]  # It names every field. One whose default is made anew has None here.
    makers: dict[str, Callable[[], Any]]


@cache
def defaults_of(model: type[Model]) -> Defaults:
    defaults = Defaults({}, {})
    for field in model._meta.concrete_fields:
        if field.has_default() and callable(field.default):
            defaults.fixed[field.attname] = None
            defaults.makers[field.attname] = field.default
        else:
            defaults.fixed[field.attname] = field.get_default()
    return defaults


def build(model: type[AnyModel], **values: Any) -> AnyModel:
    """An unsaved instance. Name a foreign key by its column, as in `row_id`."""
    fixed, makers = defaults_of(model)
    attributes = fixed | values
    if len(attributes) != len(fixed):
        raise TypeError(f"{model.__name__} has no columns {sorted(values.keys() - fixed.keys())}.")
    for name, make in makers.items():
        if name not in values:
            attributes[name] = make()
    return _with_attributes(model, attributes)


def build_copy(instance: AnyModel, **changes: Any) -> AnyModel:
    """An unsaved instance without an id. It shares the values that are not changed."""
    model, attributes = type(instance), vars(instance)
    values = {name: attributes[name] for name in defaults_of(model).fixed}
    values[model._meta.pk.attname] = None
    return build(model, **(values | changes))


def as_stored(model: type[AnyModel], attributes: dict[str, Any]) -> AnyModel:
    """An instance of a stored record. A field that `attributes` lacks is deferred."""
    instance = _with_attributes(model, attributes)
    mark_as_stored(instance)
    return instance


def attach(instance: Model, foreign_key: str, related: Model) -> None:
    """Gives the instance the record that its key already points at, which saves a query."""
    instance._state.fields_cache[foreign_key] = related


def mark_as_stored(instance: Model) -> None:
    instance._state.adding = False
    instance._state.db = DEFAULT_DB_ALIAS


def _with_attributes(model: type[AnyModel], attributes: dict[str, Any]) -> AnyModel:
    instance = model.__new__(model)
    attributes["_state"] = ModelState()
    instance.__dict__ = attributes
    return instance
