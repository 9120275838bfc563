"""The contract's `data-connector`."""

from inspect import isgeneratorfunction
from itertools import repeat
from typing import Self

from wit_world.exports import samovar_connector as contract
from wit_world.imports import types as wit

import samovar
from samovar._wire import decode
from samovar._wire.errors import reject, reported
from samovar._wire.output import Rows
from samovar.host.files import flush_open_files
from samovar_pack import construct


class Reader(contract.Reader):
    def __init__(self, setup: wit.Setup) -> None:
        step, _, output = construct(setup)
        step.start()
        self._pending = output.cut(zip(repeat(None), step.rows()))

    @classmethod
    @reported
    def init(cls, setup: wit.Setup, memo: bytes, resume: bytes | None) -> Self:
        if resume is not None:
            raise samovar.StepError("this reader cannot resume from a position")
        return cls(setup)

    @reported
    def read(self) -> contract.Delivery:
        match next(self._pending, None):
            case None:
                return contract.Delivery_End()
            case Rows(batch):
                return contract.Delivery_Rows(batch)
            case rejects:
                return contract.Delivery_Rejects(rejects)

    def next_split(self) -> contract.Division:
        return contract.Division_Whole()

    @reported
    def open_split(self, split: bytes) -> None:
        raise samovar.StepError("this reader does not split")

    def committed(self, position: bytes) -> None:
        """It gives no positions, so it is told of none."""


class Writer(contract.Writer):
    def __init__(self, setup: wit.Setup) -> None:
        self._step: samovar.Writer
        self._step, self._layout, _ = construct(setup)
        if isgeneratorfunction(self._step.row):
            raise samovar.StepError("a writer's `row` cannot yield")
        self._step.start()

    @classmethod
    @reported
    def init(cls, setup: wit.Setup, memo: bytes) -> Self:
        return cls(setup)

    @reported
    def write(self, rows: wit.Batch) -> list[wit.Reject]:
        rejects, write = [], self._step.row
        for index, values in enumerate(decode.rows(self._layout.reads, rows)):
            try:
                write(*values)
            except samovar.RowError as error:
                rejects.append(reject(index, error))
        return rejects

    @reported
    def flush(self, last: bool) -> None:
        self._step.flush(last)
        flush_open_files()
