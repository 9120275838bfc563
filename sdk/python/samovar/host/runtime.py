"""The log, variables, and what all calls to the host share."""

import logging
from collections.abc import Callable

from componentize_py_types import Err
from wit_world.imports import runtime, variables
from wit_world.imports.types import Fault

from ..errors import RetryError, StepError


def call[**P, T](function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """Calls the host, and raises its error as a `StepError`."""
    try:
        return function(*arguments, **keywords)
    except Err as failure:
        cause = failure.value
    error = (RetryError if cause.fault is Fault.RETRY else StepError)(cause.message)
    error.fault, error.code, error.at = cause.fault, cause.code, cause.at
    raise error


def variable(name: str) -> str | None:
    """One of the run's variables, if it is set."""
    return call(variables.get, name)


class LogHandler(logging.Handler):
    """Sends `logging`'s records to the run's log."""

    def emit(self, record: logging.LogRecord) -> None:
        level = min(max(record.levelno // logging.DEBUG - 1, 0), runtime.Level.ERROR.value)
        runtime.log(runtime.Level(level), printable(self.format(record)))


def printable(text: str) -> str:
    """The text with lone surrogates escaped, as they cannot cross to the host."""
    return text.encode(errors="backslashreplace").decode()
