"""What the routes share that read posted rows under any names that a file may use."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ninja.errors import ValidationError

from evalapp.api.errors import MAX_FAULTS
from evalapp.files.columns.layout import REQUIRED_FIELDS
from evalapp.files.columns.names import FieldMapping, field_named, parse_mapping
from evalapp.files.rows.batches import Batch
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming
from labeling.text.storable import Json


def has_other_names(row: Json) -> bool:
    """Whether its question or its answer is there only under a name such as `user_input`."""
    missing = {field for field in REQUIRED_FIELDS if field not in row}
    return any(field_named(key) in missing for key in row)


@blaming("map")
def mapping_of(dataset: Dataset, keys_by_field: Mapping[str, str | list[str]]) -> FieldMapping:
    pairs = [
        f"{field}={key}"
        for field, mapped in keys_by_field.items()
        for key in ([mapped] if isinstance(mapped, str) else mapped)
    ]
    return parse_mapping(pairs, [question["key"] for question in dataset.own_questions])


@contextmanager
def naming_bad_rows(batch: Batch) -> Iterator[None]:
    """An import's refusal speaks of a file, so each bad row's place and field is given instead."""
    try:
        yield
    except InputError:
        refuse_faults(batch)
        raise


def refuse_faults(batch: Batch) -> None:
    if batch.faults:
        raise ValidationError(
            [
                {"loc": ("body", "body", "rows", *place), "msg": message, "type": "value_error"}
                for place, message in batch.faults[:MAX_FAULTS]
            ]
        )
