from dataclasses import dataclass
from typing import Annotated

from samovar import Field, Plan, Row, RowError, Setup, Transform


@dataclass
class Domain(Transform):
    """Adds the domain of an email address."""

    field: Annotated[str, "The field that holds the address."]

    def plan(self, setup: Setup) -> Plan:
        email = setup.field(self.field, "/field", "string")
        return Plan(reads=[email], produces=[Field("domain", "string")], stateless=True)

    def row(self, email: str | None) -> Row:
        if email is None:
            return (None,)
        _, at, domain = email.rpartition("@")
        if not at:
            raise RowError(self.field, f'"{email}" has no @')
        return (domain.encode().lower().decode(),)  # As bytes, only A to Z change.
