"""Patterns of nodes, written as nested calls: `Op("Mul", "x", Op("Sigmoid", "x"))`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isclose

from ..model.graph import Node
from .editing import Editor

_COMMUTATIVE = ("Add", "Mul")


class Op:
    """A node of this operator whose first inputs match `inputs`. `label` names the node in the match."""

    def __init__(self, op_type: str, *inputs: "Pattern", label: str = "") -> None:
        self.op_type, self.inputs, self.label = op_type, inputs, label


@dataclass(frozen=True)
class Named:
    """A value that matches `pattern`, and is the same wherever `name` appears."""

    name: str
    pattern: "Pattern"


# A string stands for any value, the same each time; a float for a scalar constant; a list for any of its items.
Pattern = Op | Named | str | float | Sequence["Pattern"]


@dataclass(frozen=True)
class Match:
    values: dict[str, str]
    nodes: dict[str, Node]

    def __getitem__(self, name: str) -> str:
        return self.values[name]


def _match_value(editor: Editor, name: str, pattern: Pattern, found: Match) -> Iterator[Match]:
    match pattern:
        case str():
            if found.values.get(pattern, name) == name:
                yield Match(found.values | {pattern: name}, found.nodes)
        case float():
            value = editor.value(name)
            # Exporters write such constants to about six digits, or as float16 has them.
            closeness = 2e-4 if value is not None and value.itemsize == 2 else 2e-6
            if value is not None and value.ndim == 0 and isclose(value, pattern, rel_tol=closeness):
                yield found
        case Named():
            for named in _match_value(editor, name, pattern.name, found):
                yield from _match_value(editor, name, pattern.pattern, named)
        case Op():
            if node := editor.producer(name, pattern.op_type):
                yield from _match_node(editor, node, pattern, found)
        case _:
            for option in pattern:
                yield from _match_value(editor, name, option, found)


def _match_node(editor: Editor, node: Node, pattern: Op, found: Match) -> Iterator[Match]:
    if node.op_type != pattern.op_type or len(node.inputs) < len(pattern.inputs):
        return
    for inputs in (node.inputs, node.inputs[::-1])[: 1 + (node.op_type in _COMMUTATIVE)]:
        partial = [Match(found.values, found.nodes | {pattern.label: node})]
        for name, wanted in zip(inputs, pattern.inputs, strict=False):
            partial = [longer for shorter in partial for longer in _match_value(editor, name, wanted, shorter)]
        yield from partial


def matches(editor: Editor, node: Node, *patterns: Op) -> Iterator[Match]:
    """Every way in which `node` is the last node of one of the patterns."""
    for pattern in patterns:
        yield from _match_node(editor, node, pattern, Match({}, {}))
