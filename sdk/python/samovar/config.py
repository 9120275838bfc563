"""A step's config: a JSON Schema from its type hints, and typed values from JSON."""

import dataclasses
import inspect
from collections.abc import Callable
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

ReadPath = Annotated[str, {"x-grant": "read"}]
"""A file or glob. The step may read what the pipeline's author writes here."""
WritePath = Annotated[str, {"x-grant": "write"}]
"""A file. The step may write what the pipeline's author writes here."""
Url = Annotated[str, {"x-grant": "url"}]
"""A URL. The step may reach the host and port that the pipeline's author writes here."""

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Shape(NamedTuple):
    """How a Python type is written in a config."""

    schema: dict[str, Any]
    load: Callable[[Any], Any]
    """Makes the Python value of JSON that the host has checked against the schema."""


def shape_of(hint: Any) -> Shape:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        schema, load = shape_of(arguments[0])
        for note in arguments[1:]:
            schema |= {"description": note} if isinstance(note, str) else note
        return Shape(schema, load)
    if origin is Literal:
        return Shape({"enum": list(arguments)}, lambda value: value)
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        schema, load = shape_of(next(other for other in arguments if other is not NoneType))
        return Shape({"anyOf": [schema, {"type": "null"}]}, lambda it: None if it is None else load(it))
    if origin is list:
        schema, load = shape_of(arguments[0])
        return Shape({"type": "array", "items": schema}, lambda items: [load(item) for item in items])
    if origin is dict and arguments[0] is str:
        schema, load = shape_of(arguments[1])
        return Shape(
            {"type": "object", "additionalProperties": schema},
            lambda entries: {key: load(value) for key, value in entries.items()},
        )
    if hint in _SCALARS:
        return Shape({"type": _SCALARS[hint]}, hint)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return Shape({"enum": [member.value for member in hint]}, hint)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return _shape_of_dataclass(hint)
    raise TypeError(
        f"a config cannot hold {hint}; use str, int, float, bool, Literal, an Enum, a @dataclass, "
        "list[T], dict[str, T] or T | None"
    )


def _shape_of_dataclass(cls: type) -> Shape:
    hints = get_type_hints(cls, include_extras=True)
    options = [option for option in dataclasses.fields(cls) if option.init]
    shapes = {option.name: shape_of(hints[option.name]) for option in options}
    required = []
    for option in options:
        default = option.default.value if isinstance(option.default, Enum) else option.default
        if isinstance(default, tuple(_SCALARS)):
            shapes[option.name].schema["default"] = default
        elif default is option.default_factory is dataclasses.MISSING:
            required.append(option.name)
    schema = {
        "type": "object",
        "properties": {name: shape.schema for name, shape in shapes.items()},
        "required": required,
        "additionalProperties": False,
    }
    # Without a docstring, `dataclass` puts the signature in its place.
    if cls.__doc__ and not cls.__doc__.startswith(f"{cls.__name__}("):
        schema["description"] = inspect.cleandoc(cls.__doc__)
    return Shape(schema, lambda given: cls(**{key: shapes[key].load(given[key]) for key in given}))
