"""The component's entry: the contract's `pack`, served from the project's `STEPS`."""

import decimal
import importlib
import json
import logging
from typing import Any, NamedTuple

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import types as wit

from samovar import Reader, Transform, Writer
from samovar._wire.errors import error
from samovar._wire.output import Output
from samovar._wire.plan import Layout, Role, read_setup
from samovar.config import shape_of
from samovar.host.runtime import LogHandler

_ROLES: dict[type, Role] = {Reader: "reader", Writer: "writer", Transform: "transform"}

# A component holds only the modules that were imported while it was built, and the standard
# library imports these on first use.
_ENCODINGS = ["ascii", "cp1252", "idna", "latin_1", "utf_16", "utf_16_be", "utf_16_le", "utf_8_sig"]
for _module in ["_strptime", "unicodedata", *(f"encodings.{name}" for name in _ENCODINGS)]:
    importlib.import_module(_module)

# Python's 28 digits would silently round sums of wide database decimals.
decimal.DefaultContext.prec = decimal.getcontext().prec = 100

_STEPS: dict[str, type] = importlib.import_module("plugin").STEPS
_CONFIGS = {name: shape_of(step) for name, step in _STEPS.items()}

# Only now, as there is no host to log to while the project is imported.
logging.basicConfig(handlers=[LogHandler()], format="%(message)s", level=logging.INFO, force=True)


def _role(name: str) -> Role:
    for base, role in _ROLES.items():
        if issubclass(_STEPS[name], base):
            return role
    raise TypeError(f"the step `{name}` must derive from Reader, Writer or Transform")


def _describe(name: str) -> dict[str, Any]:
    role, main = _role(name), [{"name": "main"}]
    return {
        "name": name,
        "role": role,
        "config": _CONFIGS[name].schema,
        "inputs": [] if role == "reader" else main,
        "outputs": [] if role == "writer" else main,
    }


_DESCRIPTION = json.dumps({"steps": list(map(_describe, _STEPS))})


class Planned(NamedTuple):
    step: Any
    layout: Layout
    output: Output


def construct(setup: wit.Setup) -> Planned:
    """Makes a step and plans it: for `prepare`, and again for each copy's `init`."""
    context = json.loads(setup.context)
    surroundings = read_setup(setup.inputs, context)
    step = _CONFIGS[setup.step_type].load(json.loads(setup.config))
    layout = Layout(_role(setup.step_type), step.plan(surroundings), surroundings.fields)
    return Planned(step, layout, Output(layout.plan.produces, layout.order, context["batch_bytes"]))


class Pack(exports.Pack):
    def describe(self) -> str:
        return _DESCRIPTION

    def prepare(self, setup: wit.Setup) -> wit.Plan:
        try:
            return construct(setup).layout.write()
        except BaseException as exception:
            raise Err([error(exception)]) from None
