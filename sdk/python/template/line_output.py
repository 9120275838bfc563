from dataclasses import dataclass
from typing import Annotated

from samovar import Plan, Setup, WritePath, Writer, open_text


@dataclass
class LineOutput(Writer):
    """Writes a field's values to a file, a line each."""

    path: Annotated[WritePath, "The file to write."]
    field: Annotated[str, "The field to write."]

    def plan(self, setup: Setup) -> Plan:
        return Plan(reads=[setup.field(self.field, "/field", "string")])

    def start(self) -> None:
        self.file = open_text(self.path, "w")

    def row(self, text: str | None) -> None:
        self.file.write(f"{text or ''}\n")
