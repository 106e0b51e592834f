"""A list of dicts that knows its columns."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

from evalapp_client.connection import Json


class Records(list[Json]):
    """A plain list of dicts, with `to_pandas`."""

    def __init__(self, records: Iterable[Json], columns: Sequence[str]) -> None:
        super().__init__(records)
        self.columns = list(columns)

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`, which has the columns even if the list is empty."""
        try:
            pandas = import_module("pandas")
        except ImportError as error:
            raise ImportError("to_pandas() needs pandas: pip install pandas") from error
        further = (key for record in self for key in record)
        return pandas.DataFrame(list(self), columns=list(dict.fromkeys([*self.columns, *further])))
