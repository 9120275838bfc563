"""Steps that use all of the SDK."""

import logging
import random
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from typing import Literal

import samovar
from samovar import Field, Plan, Reader, RowError, Transform, Writer


@dataclass
class Echo(Transform):
    def plan(self, setup):
        return Plan(reads=setup.fields, produces=setup.fields, stateless=True)

    def row(self, *values):
        return values


@dataclass
class Reverse(Transform):
    held: list = field(default_factory=list, init=False)

    def plan(self, setup):
        return Plan(reads=setup.fields, produces=setup.fields, holds_rows=True)

    def row(self, *values):
        self.held.append(values)

    def end(self):
        return reversed(self.held)


@dataclass
class Split(Transform):
    drop: list[str] = field(default_factory=list)
    separator: Literal[",", ";"] = ","
    field: str = "tags"

    def plan(self, setup):
        self.count = 0
        return Plan(
            reads=[setup.field(self.field, "/field", "string")],
            produces=[Field("count", "integer"), Field("tags", "string", length=4)],
            drops=[setup.field(name, "/drop") for name in self.drop],
        )

    def row(self, tags):
        if tags == "!":
            raise RowError("tags", "too loud", code="shouting")
        for tag in tags.split(self.separator) if tags else ():
            self.count += 1
            yield self.count, tag


@dataclass
class Append(Writer):
    path: samovar.WritePath

    def plan(self, setup):
        return Plan(reads=setup.fields[:1])

    def start(self):
        self.file = samovar.open_text(self.path, "a")

    def row(self, word=None):
        if word is None:
            raise RowError("word", "it is null")
        print(word, file=self.file)


@dataclass
class Slow(Transform):
    """Takes 10 ms over each row, and drops it."""

    def plan(self, setup):
        return Plan()

    def row(self):
        time.sleep(0.01)


@dataclass
class Reach(Reader):
    """A row for each thing that the host offers."""

    files: samovar.ReadPath
    url: samovar.Url
    port: int

    def plan(self, setup):
        return Plan(produces=[Field("seen", "string")])

    def rows(self):
        logging.warning("reaching out %s", random.random())
        for path in samovar.glob(self.files):
            with samovar.open_binary(path) as file:
                file.seek(1)
                yield (file.read().decode(),)
        with samovar.scratch() as scratch:
            scratch.write(b"x" * 5_000_000 + b"end")
            scratch.seek(5_000_000)
            yield (scratch.read().decode(),)
        yield (samovar.variable("GREETING"),)
        with samovar.request("POST", self.url, headers={"x-word": "tea"}, body="é".encode()) as response:
            yield (f"{response.status} {response.header('Content-Length')} {response.read().decode()}",)
        with samovar.connect("127.0.0.1", self.port) as socket:
            socket.sendall(b"GET /raw HTTP/1.1\r\n\r\n")
            yield (socket.readline().decode().strip(),)
        try:
            samovar.open_text("pipeline.yaml")
        except samovar.StepError as error:
            yield (error.code,)


class Type(Enum):
    STRING = "string"
    NUMBER = "number"
    INTEGER = "integer"
    BIGNUMBER = "bignumber"
    DATE = "date"
    TIMESTAMP = "timestamp"


@dataclass
class Target:
    type: Type
    precision: int | None = None
    zone: str | None = None


@dataclass
class Evaluate(Reader):
    """A row for each expression."""

    target: Target
    rows_of: list[str]

    def plan(self, setup):
        kind, precision, zone = self.target.type.value, self.target.precision, self.target.zone
        return Plan(produces=[Field("value", kind, precision=precision, zone=zone)])

    def rows(self):
        for source in self.rows_of:
            yield eval(source, {"Decimal": Decimal, "datetime": datetime, "UTC": UTC, "RowError": RowError})


STEPS = {step.__name__.lower(): step for step in (Echo, Reverse, Split, Append, Slow, Reach, Evaluate)}
