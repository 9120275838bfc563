"""Fields, and the Python types of their values."""

from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Literal, get_args

Kind = Literal["string", "number", "integer", "bignumber", "date", "timestamp", "boolean", "binary"]
Value = str | float | int | Decimal | date | datetime | bool | bytes | None
Row = tuple[Value, ...]


@dataclass(frozen=True)
class Field:
    """A named, typed column of a row, and how it is spelled as text."""

    name: str
    type: Kind
    _: KW_ONLY
    format: str | None = None
    """A Java mask, such as `#,##0.00` or `dd/MM/yyyy`."""
    length: int | None = None
    """The most digits in a bignumber, or characters in a string."""
    precision: int | None = None
    """The digits after a bignumber's point."""
    currency: str | None = None
    decimal: str | None = None
    grouping: str | None = None
    zone: str | None = None
    """Makes a timestamp an instant, shown in this zone: `Europe/Paris`, `UTC` or `+08:00`."""

    def __post_init__(self) -> None:
        if self.type not in get_args(Kind):
            raise ValueError(f"{self.type!r} is not a type; expected one of {', '.join(get_args(Kind))}")

    @property
    def key(self) -> str:
        """Fields with one key are one field: names match without regard to case."""
        return self.name.lower()
