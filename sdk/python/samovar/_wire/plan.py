"""Setups from the contract's records, and plans to them."""

import dataclasses
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, get_args

from wit_world.imports import types as wit

from ..errors import StepError
from ..fields import Field, Kind
from ..steps import Plan, Setup

Role = Literal["reader", "writer", "transform"]

_KINDS = get_args(Kind)
_META = [option.name for option in dataclasses.fields(Field) if option.kw_only]
_OPTIONS = {"reader": ["produces"], "writer": ["reads"]}


def read_setup(inputs: list[wit.PortFields], context: dict[str, Any]) -> Setup:
    return Setup(
        fields=[_read_field(field) for port in inputs if port.port == "main" for field in port.fields],
        timezone=context["timezone"],
        started=datetime.fromtimestamp(0, UTC) + timedelta(microseconds=context["started"]),
        memory=context["memory"],
    )


def _read_field(field: wit.Field) -> Field:
    meta = json.loads(field.meta)
    return Field(field.name, _KINDS[field.kind.value], **{key: meta.get(key) for key in _META})


def _write_field(field: Field) -> wit.Field:
    meta = {key: value for key in _META if (value := getattr(field, key)) is not None}
    return wit.Field(field.name, wit.Kind(_KINDS.index(field.type)), json.dumps(meta))


class Layout:
    """A plan, resolved against the input's fields."""

    def __init__(self, role: Role, plan: Plan, inputs: Sequence[Field]) -> None:
        _check(role, plan)
        self.role, self.plan, self._inputs = role, plan, inputs
        self._positions = {field.key: index for index, field in enumerate(inputs)}
        self.reads = [inputs[self._position(field)] for field in plan.reads]

        dropped = set(map(self._position, plan.drops))
        carried = [] if plan.holds_rows else [field for at, field in enumerate(inputs) if at not in dropped]
        self._produced = {field.key: index for index, field in enumerate(plan.produces)}
        self._outputs = {field.key: field for field in (*carried, *plan.produces)}
        self.order = [self._produced[key] for key in self._outputs if key in self._produced]
        """Indices into the plan's `produces`, in the order of the output's fields."""

    def _position(self, field: Field) -> int:
        if field.key not in self._positions:
            raise StepError(f"the plan names `{field.name}`, which is not an input field")
        return self._positions[field.key]

    def write(self) -> wit.Plan:
        spread = wit.Spread_Any() if self.plan.stateless else wit.Spread_Single()
        main = wit.Input("main", list(map(self._position, self.reads)), spread)
        fields = [
            wit.OutputField(
                _write_field(field),
                wit.Origin_Produced() if key in self._produced else wit.Origin_Carried(self._positions[key]),
            )
            for key, field in self._outputs.items()
        ]
        return wit.Plan(
            inputs=[] if self.role == "reader" else [main],
            outputs=[] if self.role == "writer" else [wit.Output("main", fields)],
            holds_rows=self.plan.holds_rows,
            blocks=False,
            second_stage=None,
            memo=b"",
            extras="{}",
        )


def _check(role: Role, plan: Plan) -> None:
    if not isinstance(plan, Plan):
        raise StepError(f"`plan` must return a Plan, not {plan!r}")
    for option, value in vars(plan).items():
        if value and option not in _OPTIONS.get(role, [option]):
            raise StepError(f"a {role}'s plan cannot have `{option}`")
    if plan.stateless and plan.holds_rows:
        raise StepError("a step that holds rows is not stateless")
    if len({field.key for field in plan.produces}) < len(plan.produces):
        raise StepError("the plan produces two fields of one name")
