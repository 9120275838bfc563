"""Python values to columns, refusing what a field cannot hold exactly."""

import reprlib
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import accumulate
from types import NoneType
from typing import Any, NamedTuple

from wit_world.imports import types as wit

from ..errors import RowError, StepError
from ..fields import Field, Kind
from . import bits
from .decode import EPOCH_DAY, MICROSECOND, epoch

_INTEGERS = range(-(2**63), 2**63)
_MICROSECONDS = range(-62_135_596_800_000_000, 253_402_300_800_000_000)


def column(field: Field, values: Sequence[Any]) -> wit.Column:
    """A `RowError` means that some value does not fit. A value of the wrong type fails the step."""
    codec = _CODECS[field.type]
    types = set(map(type, values))
    for given in types - {NoneType}:
        if not issubclass(given, codec.takes) or issubclass(given, codec.refuses):
            value = next(value for value in values if type(value) is given)
            raise StepError(
                f"the {field.type} field `{field.name}` takes {codec.takes[0].__name__} or None, "
                f"but was given the {given.__name__} {reprlib.repr(value)}"
            )
    if NoneType not in types:
        return wit.Column(codec.encode(field, values), None)
    validity = bits.pack([value is not None for value in values])
    filled = [codec.blank if value is None else value for value in values]
    return wit.Column(codec.encode(field, filled), validity)


def _misfit(field: Field, value: object, fault: str) -> RowError:
    shown = f'"{value}"' if isinstance(value, str) else value
    return RowError(field.name, f"{shown!s:.200} {fault}", code="overflow")


def _spans(values: Sequence[str] | Sequence[bytes], data: bytes) -> wit.Values:
    return wit.Values_Spans(wit.Spans(list(accumulate(map(len, values), initial=0)), data))


def _binaries(_: Field, values: Sequence[bytes]) -> wit.Values:
    return _spans(values, b"".join(values))


def _strings(field: Field, values: Sequence[str]) -> wit.Values:
    if field.length is not None and len(longest := max(values, key=len)) > field.length:
        raise _misfit(field, longest, f"is over {field.length} characters long; raise `length`")
    joined = "".join(values)
    if joined.isascii():
        return _spans(values, joined.encode())
    try:
        return _binaries(field, list(map(str.encode, values)))
    except UnicodeEncodeError as error:
        raise RowError(field.name, f"{reprlib.repr(error.object)} is not valid Unicode") from None


def _numbers(field: Field, values: Sequence[float]) -> wit.Values:
    for value in values:
        if isinstance(value, int) and (value.bit_length() > 1023 or float(value) != value):
            raise _misfit(field, value, "has more digits than a number keeps; use a bignumber")
    return wit.Values_Floats(list(map(float, values)))


def _integers(field: Field, values: Sequence[int]) -> wit.Values:
    for extreme in min(values), max(values):
        if int(extreme) not in _INTEGERS:
            raise _misfit(field, extreme, "does not fit a 64-bit integer; use a bignumber")
    return wit.Values_Ints(list(values))


def _bignumbers(field: Field, values: Sequence[Decimal | int | None]) -> wit.Values:
    texts = ["" if value is None else _plain(field, Decimal(value)) for value in values]
    return _spans(texts, "".join(texts).encode())


def _plain(field: Field, value: Decimal) -> str:
    if not value.is_finite():
        raise RowError(field.name, f"{value} is not a finite number")
    whole, _, fraction = f"{value or value.copy_abs():f}".partition(".")
    if field.precision is not None:
        if fraction[field.precision :].strip("0"):
            raise _misfit(field, value, f"has more than {field.precision} digits after the point; round it")
        fraction = fraction[: field.precision].ljust(field.precision, "0")
    if field.length is not None and len(whole.lstrip("-0")) > (room := field.length - (field.precision or 0)):
        raise _misfit(field, value, f"has more than {room} digits before the point; raise `length`")
    return f"{whole}.{fraction}" if fraction else whole


def _dates(_: Field, values: Sequence[date]) -> wit.Values:
    return wit.Values_Ints([value.toordinal() - EPOCH_DAY for value in values])


def _timestamps(field: Field, values: Sequence[datetime | None]) -> wit.Values:
    start = epoch(field)
    try:
        counts = [0 if value is None else (value - start) // MICROSECOND for value in values]
    except TypeError:
        needs = "no zone, so it takes naive" if field.zone is None else "a zone, so it takes aware"
        raise StepError(f"the timestamp field `{field.name}` has {needs} datetimes") from None
    for extreme in min(counts), max(counts):
        if extreme not in _MICROSECONDS:
            raise _misfit(field, values[counts.index(extreme)], "is outside years 1 to 9999 in UTC")
    return wit.Values_Ints(counts)


def _booleans(_: Field, values: Sequence[bool]) -> wit.Values:
    return wit.Values_Bits(bits.pack(values))


class _Codec(NamedTuple):
    encode: Callable[[Field, Sequence[Any]], wit.Values]
    blank: object
    """What `encode` turns into the zero or empty span that a null's slot must hold."""
    takes: tuple[type, ...]
    refuses: tuple[type, ...] = ()
    """Subclasses of `takes` that mean something else."""


_CODECS: dict[Kind, _Codec] = {
    "string": _Codec(_strings, "", (str,)),
    "number": _Codec(_numbers, 0.0, (float, int), (bool,)),
    "integer": _Codec(_integers, 0, (int,), (bool,)),
    "bignumber": _Codec(_bignumbers, None, (Decimal, int), (bool,)),
    "date": _Codec(_dates, date.fromordinal(EPOCH_DAY), (date,), (datetime,)),
    "timestamp": _Codec(_timestamps, None, (datetime,)),
    "boolean": _Codec(_booleans, False, (bool,)),
    "binary": _Codec(_binaries, b"", (bytes,)),
}
