"""The contract's `step`."""

from collections.abc import Iterator
from itertools import count, repeat
from typing import Any, Self

from wit_world.exports import samovar_step as contract
from wit_world.imports import types as wit

import samovar
from samovar._wire import decode
from samovar._wire.errors import reported
from samovar._wire.output import DROPPED, Outcome, Rows
from samovar.host.files import flush_open_files
from samovar_pack import construct


class Transform(contract.Transform):
    def __init__(self, setup: wit.Setup) -> None:
        self._step: samovar.Transform
        self._step, self._layout, self._output = construct(setup)
        self._plan = self._layout.plan
        self._pending = self._output.cut(iter(()))
        self._ended = False
        self._step.start()

    @classmethod
    @reported
    def init(cls, setup: wit.Setup, memo: bytes, state: bytes | None) -> Self:
        if state:
            raise samovar.StepError("this step cannot resume from a snapshot")
        return cls(setup)

    def push(self, port: int, rows: contract.Pushed | None) -> None:
        self._ended = rows is None
        self._pending = self._output.cut(self._end() if rows is None else self._apply(rows.batch))

    def _apply(self, batch: wit.Batch) -> Iterator[Outcome]:
        transform = self._step.row
        sources = repeat(None) if self._plan.holds_rows else count()
        for source, values in zip(sources, decode.rows(self._layout.reads, batch), strict=False):
            try:
                result: Any = transform(*values)
                if type(result) is tuple:
                    yield source, result
                elif isinstance(result, list | Iterator):
                    yield from zip(repeat(source), result)
                    yield source, DROPPED
                else:
                    yield source, DROPPED if result is None else result
            except samovar.RowError as error:
                yield source, error

    def _end(self) -> Iterator[Outcome]:
        for result in self._step.end() or ():
            if not self._plan.holds_rows:
                raise samovar.StepError("only a step whose plan has `holds_rows=True` can emit rows in `end`")
            yield None, result
        flush_open_files()

    @reported
    def pull(self) -> contract.Next:
        match next(self._pending, None):
            case None:
                return contract.Next_End() if self._ended else contract.Next_Wants([0])
            case Rows(batch, continues):
                sources = None if self._plan.holds_rows else continues
                return contract.Next_Rows(contract.Emitted(0, batch, sources))
            case rejects:
                return contract.Next_Rejects(rejects) if rejects else contract.Next_Idle(0)

    @reported
    def snapshot(self) -> bytes | None:
        flush_open_files()
        return b"" if self._plan.stateless else None
