"""The three kinds of step, and what they are told and state before any row moves."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from typing import Any

from .errors import ConfigError, RowError
from .fields import Field, Kind, Row


@dataclass(frozen=True, kw_only=True)
class Setup:
    """A step's surroundings: its input fields and its run."""

    fields: Sequence[Field]
    timezone: str
    """The run's zone."""
    started: datetime
    memory: int
    """The bytes that this copy may hold before it should spill to scratch."""

    def field(self, name: str, pointer: str, kind: Kind | None = None) -> Field:
        """The input field whose name the config gives at `pointer`, which must be of this kind."""
        known = {field.key: field for field in self.fields}
        field = known.get(name.lower())
        if field is None:
            close = get_close_matches(name.lower(), known, n=1)
            listed = ", ".join(f"`{field.name}`" for field in self.fields)
            hint = f"did you mean `{known[close[0]].name}`?" if close else f"the fields are {listed}"
            raise ConfigError(pointer, f"there is no field `{name}`; {hint}")
        if kind not in (None, field.type):
            raise ConfigError(pointer, f"the field `{field.name}` is of type {field.type}, not {kind}")
        return field


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a step reads and emits. The host carries the other input fields past a transform."""

    reads: Sequence[Field] = ()
    """The input fields whose values are the arguments of `row`."""
    produces: Sequence[Field] = ()
    """The fields of the rows that it emits. Each replaces its namesake, or else comes last."""
    drops: Sequence[Field] = ()
    """The input fields that a transform leaves out."""
    stateless: bool = False
    """A transform keeps nothing between rows, so copies of it run on every core."""
    holds_rows: bool = False
    """A transform emits rows later than it reads them, so its output is `produces` alone."""


class Step(ABC):
    """What every step has. Its docstring is its reference page."""

    @abstractmethod
    def plan(self, setup: Setup) -> Plan:
        """Called once to plan the run, and again for each copy. It may read, but never writes."""

    def start(self) -> None:  # noqa: B027
        """Called on each copy before its first row: the place to create files."""


class Reader(Step):
    """A source of rows."""

    @abstractmethod
    def rows(self) -> Iterable[Row | RowError]:
        """Yields rows. Yielding a `RowError` rejects one, and reading goes on."""


class Transform(Step):
    """A step between others."""

    @abstractmethod
    def row(self, *values: Any, **unused: Any) -> Row | Iterable[Row] | None:
        """Returns a tuple for one row, a list or generator for several, or None to drop the row."""

    def end(self) -> Iterable[Row | RowError]:
        """The input has ended. A step whose plan holds rows may yield them now."""
        return ()


class Writer(Step):
    """A sink of rows."""

    @abstractmethod
    def row(self, *values: Any, **unused: Any) -> None:
        """Writes a row."""

    def flush(self, last: bool) -> None:
        """Sends what the step has gathered, before the host commits. `last` ends the run."""
