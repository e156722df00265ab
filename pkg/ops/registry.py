"""Which function implements which operator. A family of operators is imported when one of them is first wanted."""

import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

MICROSOFT = "com.microsoft"
INTERNAL = "onnx_wgsl"  # operators that only sessions and passes write
INDEX = Path(__file__).with_name("families.json")  # written by scripts/describe_operators.py

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operator:
    function: Callable[..., Any]

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @cached_property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.function)


_operators: dict[tuple[str, str], Operator] = {}


def operator(name: str | None = None, *, domain: str = "") -> Callable[[F], F]:
    """Register a function as the operator `name`, by default the function's own.

    The function takes the inputs by position, with None for an absent one, and the attributes by keyword. It returns
    a value, or a tuple of them. It is called once for each set of input shapes, and only records work.

    - An attribute with the name of a positional parameter arrives as a tensor. That serves the opsets from before
      an attribute became an input.
    - A keyword `opset` receives the version of the operator, and `outputs` the number that the node wants.
    - A keyword `run` receives a uint32 tensor that counts the runs, from which random operators draw fresh numbers.
    - An `async` function is called in every run instead, and may await values and subgraphs.
    """

    def register(function: F) -> F:
        if not function.__module__.startswith(f"{__package__}."):
            _import(_index().get(name or function.__name__, ()))  # or ours would replace the user's later
        _operators[domain, name or function.__name__] = Operator(function)
        return function

    return register


@cache
def _index() -> dict[str, list[str]]:
    """For each operator's name, the modules that define it in any domain."""
    return dict(json.loads(INDEX.read_bytes()))


def _import(families: Iterable[str]) -> None:
    for family in families:
        import_module(f".{family}", __package__)


@cache
def _import_all() -> None:
    from pkgutil import iter_modules

    _import(module.name for module in iter_modules([str(INDEX.parent)]))


def operators() -> dict[tuple[str, str], Operator]:
    """Every operator, by domain and name."""
    _import_all()
    return _operators


def find(domain: str, name: str) -> Operator | None:
    """One operator, without importing the other families."""
    if (domain, name) not in _operators:
        _import(_index().get(name, ()))
    return _operators.get((domain, name)) or operators().get((domain, name))  # one may be newer than the index


def domains(name: str) -> list[str]:
    """Those that have an operator of this name."""
    _import(_index().get(name, ()))
    return [domain for domain, known in list(_operators if name in _index() else operators()) if known == name]
