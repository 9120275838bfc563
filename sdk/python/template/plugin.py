"""The step types of this plugin, by the names that pipelines use."""

from domain import Domain
from line_input import LineInput
from line_output import LineOutput

STEPS = {
    "my-plugin": Domain,
    "my-plugin-input": LineInput,
    "my-plugin-output": LineOutput,
}
