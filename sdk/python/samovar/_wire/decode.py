"""Columns to Python values."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise, repeat

from wit_world.imports import types as wit

from ..fields import Field, Row, Value
from . import bits

EPOCH_DAY = date(1970, 1, 1).toordinal()
MICROSECOND = timedelta(microseconds=1)


def epoch(field: Field) -> datetime:
    return datetime(1970, 1, 1, tzinfo=None if field.zone is None else UTC)


def rows(fields: Sequence[Field], batch: wit.Batch) -> Iterator[Row]:
    if not fields:
        return repeat((), batch.rows)
    return zip(*map(_column, fields, batch.columns, repeat(batch.rows)), strict=True)


def _column(field: Field, column: wit.Column, count: int) -> Sequence[Value]:
    values = _values(field, column.values, count)
    if column.validity is None:
        return values
    validity = bits.unpack(column.validity, count)
    return [value if valid else None for value, valid in zip(values, validity, strict=True)]


def _values(field: Field, values: wit.Values, count: int) -> Sequence[Value]:
    match values, field.type:
        case wit.Values_Ints(days), "date":
            return [date.fromordinal(EPOCH_DAY + day) for day in days]
        case wit.Values_Ints(microseconds), "timestamp":
            start = epoch(field)
            return [start + MICROSECOND * since for since in microseconds]
        case wit.Values_Ints(scaled), "bignumber":
            return [Decimal(f"{digits}e-{field.precision}") for digits in scaled]
        case wit.Values_Ints(numbers) | wit.Values_Floats(numbers), _:
            return numbers
        case wit.Values_Bits(bitmap), _:
            return bits.unpack(bitmap, count)
        case wit.Values_Spans(spans), "binary":
            return [spans.data[start:end] for start, end in pairwise(spans.offsets)]
        case wit.Values_Spans(spans), "bignumber":
            return [Decimal(text or 0) for text in _texts(spans)]
        case wit.Values_Spans(spans), _:
            return _texts(spans)
    raise ValueError(f"the host skipped the column `{field.name}`")


def _texts(spans: wit.Spans) -> list[str]:
    data = spans.data
    if not data.isascii():
        return [data[start:end].decode() for start, end in pairwise(spans.offsets)]
    text = data.decode()
    return [text[start:end] for start, end in pairwise(spans.offsets)]
