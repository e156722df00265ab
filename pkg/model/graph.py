"""A model as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..dtypes import DType
from ..errors import ModelError
from ..tensor import Value

NEWEST = 2**31  # as an opset, the newest version of every operator
OURS = "\udc23"  # marks the names that this package makes up: no model has one, since UTF-8 cannot spell it


@dataclass(frozen=True)
class ValueInfo:
    """An input or output as the model declares it. A size is a number, a symbol, or None where it is open."""

    name: str
    type: str  # such as "tensor(float)" or "seq(tensor(int64))"
    shape: list[int | str | None] = field(default_factory=list)
    dtype: DType | None = field(default=None, repr=False)
    ranked: bool = field(default=False, repr=False)  # whether `shape` is declared at all


@dataclass(frozen=True, eq=False)
class Node:
    """An empty name stands for an absent input or an unwanted output."""

    op_type: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any] = field(default_factory=dict)
    domain: str = ""
    opset: int = NEWEST
    name: str = ""

    @property
    def label(self) -> str:
        """How messages name this node."""
        name = str(self.name or next(iter(self.outputs), "")).replace(OURS, "#")
        return f"{self.op_type} {name!r}" if name else self.op_type

    @property
    def subgraphs(self) -> dict[str, "Graph"]:
        return {name: value for name, value in self.attributes.items() if isinstance(value, Graph)}

    @property
    def reads(self) -> list[str]:
        """Its inputs, and what its subgraphs take from the enclosing scope."""
        return [*filter(None, self.inputs), *(name for graph in self.subgraphs.values() for name in graph.captures)]


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: list[Node]  # each after those that it reads from
    inputs: list[str]
    outputs: list[str]
    constants: dict[str, Value] = field(default_factory=dict)
    declared: dict[str, ValueInfo] = field(default_factory=dict)  # of the inputs and outputs

    @cached_property
    def captures(self) -> list[str]:
        """The names that it reads but does not define."""
        defined = {*self.inputs, *self.constants, *(name for node in self.nodes for name in node.outputs)}
        read = [*(name for node in self.nodes for name in node.reads), *self.outputs]
        return [name for name in dict.fromkeys(read) if name not in defined]

    def all_nodes(self) -> Iterator[Node]:
        for node in self.nodes:
            yield node
            for graph in node.subgraphs.values():
                yield from graph.all_nodes()


def in_order(nodes: list[Node]) -> list[Node]:
    """Each node after those that it reads from. An order that is already so stays."""
    position: dict[str, int] = {}
    for at, node in enumerate(nodes):
        for name in filter(None, node.outputs):
            if position.setdefault(name, at) != at:
                raise ModelError(f"{nodes[position[name]].label} and {node.label} both define {name!r}")
    sources = {at: [position[name] for name in node.reads if name in position] for at, node in enumerate(nodes)}
    if all(source < at for at in sources for source in sources[at]):
        return nodes
    try:
        return [nodes[at] for at in TopologicalSorter(sources).static_order()]
    except CycleError as error:
        raise ModelError(f"the graph has a cycle: {' -> '.join(nodes[at].label for at in error.args[1])}") from None
