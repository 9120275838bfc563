from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from samovar import Field, Plan, Reader, ReadPath, Row, Setup, open_text


@dataclass
class LineInput(Reader):
    """Reads a row for each line of a UTF-8 file."""

    path: Annotated[ReadPath, "The file to read."]

    def plan(self, setup: Setup) -> Plan:
        return Plan(produces=[Field("number", "integer"), Field("line", "string")])

    def rows(self) -> Iterator[Row]:
        with open_text(self.path, encoding="utf-8-sig", newline="\n") as file:
            for number, line in enumerate(file, start=1):
                yield number, line.removesuffix("\n").removesuffix("\r")
