"""What can go wrong, and whose fault it is."""

from wit_world.imports.types import Fault


class StepError(Exception):
    """Fails the run with this message. The host's refusals arrive as this too."""

    fault = Fault.FATAL
    at = ""
    code = "failed"
    """A stable word for programs to match, such as `denied` or `not-found`."""


class ConfigError(StepError):
    """A mistake in the step's config, at a JSON pointer such as `/fields/2/name`."""

    fault = Fault.CONFIG
    code = "bad-config"

    def __init__(self, pointer: str, message: str) -> None:
        super().__init__(message)
        self.at = pointer


class RowError(StepError):
    """Rejects one row. `file`, `line` and `raw` say where a reader found it."""

    fault = Fault.ROW

    def __init__(
        self,
        field: str,
        message: str,
        *,
        code: str = "bad-value",
        file: str = "",
        line: int = 0,
        raw: str = "",
    ) -> None:
        super().__init__(message)
        self.at, self.code, self.file, self.line, self.raw = field, code, file, line, raw


class RetryError(StepError):
    """A failure that may pass."""

    fault = Fault.RETRY
    code = "unavailable"
