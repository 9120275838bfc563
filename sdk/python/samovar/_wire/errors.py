"""Exceptions to the contract's errors and rejects."""

import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import PurePath

from componentize_py_types import Err
from wit_world.imports import types as wit

from ..errors import RowError, StepError
from ..host.runtime import printable

# The build mounts each folder of the Python path under its number, the project's first.
_PROJECT = "/0"
_MOST_FRAMES = 5


def error(exception: BaseException) -> wit.Error:
    if isinstance(exception, StepError):
        return wit.Error(exception.fault, exception.code, printable(exception.at), printable(str(exception)))
    places = [
        f"\n  at {PurePath(frame.filename).relative_to(_PROJECT)}:{frame.lineno}, in {frame.name}"
        for frame in reversed(traceback.extract_tb(exception.__traceback__))
        if PurePath(frame.filename).is_relative_to(_PROJECT)
    ]
    message = "".join(traceback.format_exception_only(exception)).strip() + "".join(places[:_MOST_FRAMES])
    return wit.Error(wit.Fault.FATAL, "uncaught", "", printable(message))


def reject(row: int | None, cause: RowError) -> wit.Reject:
    """Blames a row of the latest batch, or else the source that the error names."""
    if row is not None:
        return wit.Reject(wit.Culprit_Row(row), error(cause))
    source = wit.Source(printable(cause.file), cause.line, printable(cause.raw))
    return wit.Reject(wit.Culprit_Source(source), error(cause))


def reported[**P, T](export: Callable[P, T]) -> Callable[P, T]:
    """Makes whatever an export raises its error result. Left alone, it would be a trap."""

    @wraps(export)
    def reporting(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return export(*arguments, **keywords)
        except BaseException as exception:
            raise Err(error(exception)) from None

    return reporting
