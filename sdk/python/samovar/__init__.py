"""Write Samovar steps in Python.

A step is a dataclass that derives from `Reader`, `Writer` or `Transform`. Its attributes are its
config. A project's `plugin.py` names its steps in a dictionary called `STEPS`.
"""

from .config import ReadPath, Url, WritePath
from .errors import ConfigError, RetryError, RowError, StepError
from .fields import Field, Kind, Row, Value
from .host.files import glob, open_binary, open_text, scratch
from .host.net import Response, Socket, connect, request
from .host.runtime import variable
from .steps import Plan, Reader, Setup, Transform, Writer

__all__ = [
    "ConfigError",
    "Field",
    "Kind",
    "Plan",
    "ReadPath",
    "Reader",
    "Response",
    "RetryError",
    "Row",
    "RowError",
    "Setup",
    "Socket",
    "StepError",
    "Transform",
    "Url",
    "Value",
    "WritePath",
    "Writer",
    "connect",
    "glob",
    "open_binary",
    "open_text",
    "request",
    "scratch",
    "variable",
]
