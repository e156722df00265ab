"""Templates with their parameters, bindings and grids. Calling a kernel only records a step."""

from .launching import generate, launch
from .pointwise import Formula, pointwise
from .templates import template_from

__all__ = ["Formula", "generate", "launch", "pointwise", "template_from"]
