"""Cuts what a step emits into batches and rejects."""

import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter, length_hint
from time import monotonic
from typing import Any, NamedTuple

from wit_world.imports import types as wit

from ..errors import RowError, StepError
from ..fields import Field
from . import encode
from .errors import reject

Outcome = tuple[Any, Any]
"""The number of the input row, if there is one, and the row or `RowError` that came of it."""

DROPPED = object()
"""The outcome of a row that gave nothing, which still takes time."""

# A step with slow rows returns early, well within the host's limit on the time of a call.
_SECONDS_A_CALL = 0.5
_MOST_AT_ONCE = 256
_BYTES_A_VALUE = 8
_BYTES_A_REJECT = 256
_source, _result = itemgetter(0), itemgetter(1)


class Rows(NamedTuple):
    batch: wit.Batch
    continues: list[int]


@dataclass
class Output:
    produces: Sequence[Field]
    order: Sequence[int]
    """Indices into `produces`, in the order of the output's fields."""
    batch_bytes: int

    def cut(self, outcomes: Iterator[Outcome]) -> Iterator[Rows | list[wit.Reject]]:
        """Runs the step only as far as each batch needs. An empty list means "still working"."""
        while taken := self._take(outcomes):
            good, bad = taken
            if batch := self._batch(good, bad):
                yield Rows(batch, list(map(_source, good)))
            if bad or not good:
                bad.sort(key=lambda outcome: outcome[0] or 0)
                yield [reject(row, error) for row, error in bad]

    def _take(self, outcomes: Iterator[Outcome]) -> tuple[list[Outcome], list[Outcome]] | None:
        """About a batch of rows, and the errors among them. None once there are no more."""
        good: list[Outcome] = []
        bad: list[Outcome] = []
        size, count, deadline = 0, 1, monotonic() + _SECONDS_A_CALL
        # Weighing many rows at once is faster; starting with few keeps huge or slow ones from piling up.
        while taken := list(islice(outcomes, count)):
            if set(map(type, map(_result, taken))) != {tuple}:
                size += _BYTES_A_REJECT * self._set_aside(taken, bad)
            good += taken
            size += _BYTES_A_VALUE * (len(self.produces) + 1) * len(taken)
            size += sum(map(length_hint, chain.from_iterable(map(_result, taken))))
            if size >= self.batch_bytes or monotonic() > deadline:
                return good, bad
            count = min(2 * count, _MOST_AT_ONCE)
        return (good, bad) if good or bad else None

    def _set_aside(self, taken: list[Outcome], bad: list[Outcome]) -> int:
        """Leaves only rows in `taken`, and counts the errors that it moves to `bad`."""
        errors = [outcome for outcome in taken if isinstance(outcome[1], RowError)]
        taken[:] = [it for it in taken if it[1] is not DROPPED and not isinstance(it[1], RowError)]
        for _, row in taken:
            self._check(row)
        bad += errors
        return len(errors)

    def _check(self, row: object) -> None:
        if not isinstance(row, tuple) or len(row) != len(self.produces):
            names = ", ".join(f"`{field.name}`" for field in self.produces) or "none"
            raise StepError(
                f"a row must be a tuple with a value for each produced field ({names}), "
                f"but the step emitted {reprlib.repr(row)}"
            )

    def _batch(self, good: list[Outcome], bad: list[Outcome]) -> wit.Batch | None:
        """Encodes `good`, after moving to `bad` the rows that hold a value that does not fit."""
        try:
            return self._encode(list(map(_result, good)))
        except RowError:
            suspects = good.copy()
        good.clear()
        for source, row in suspects:
            try:
                self._encode([row])
                good.append((source, row))
            except RowError as error:
                bad.append((source, error))
        return self._encode(list(map(_result, good)))

    def _encode(self, rows: list[Any]) -> wit.Batch | None:
        if not rows:
            return None
        self._check(min(rows, key=len))
        self._check(max(rows, key=len))
        columns = [encode.column(self.produces[at], list(map(itemgetter(at), rows))) for at in self.order]
        return wit.Batch(len(rows), columns)
