"""What a pattern-matching pass needs to look around a graph and to replace nodes in it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from ..dtypes import Array
from ..model.graph import OURS, Graph, Node
from ..ops.registry import MICROSOFT
from ..tensor import Tensor

_serials = count()


def reads_values(node: Node) -> bool:
    """A node that only asks for a shape causes no work."""
    return (node.domain, node.op_type) not in (("", "Shape"), ("", "Size"))


class Editor:
    """A graph while it is rebuilt node by node. Rules see the nodes before theirs as already rewritten."""

    def __init__(self, graph: Graph) -> None:
        self.nodes: list[Node] = []
        self.constants = dict(graph.constants)
        self._producers: dict[str, Node] = {}
        readers = (node for node in graph.nodes if reads_values(node))
        self._readers = Counter([*graph.outputs, *(name for node in readers for name in set(node.reads))])

    def readers(self, name: str) -> int:
        """How many nodes need this value computed. The graph's caller counts as one."""
        return self._readers[name]

    def producer(self, name: str, *op_types: str) -> Node | None:
        """The node that computes `name`, if it is one of these operators."""
        node = self._producers.get(name)
        matches = node and node.op_type in op_types and node.domain in ("", MICROSOFT) and node.outputs[0] == name
        return node if matches else None

    def sole_producer(self, name: str, *op_types: str) -> Node | None:
        """The same, if only one node reads what it computes."""
        node = self.producer(name, *op_types)
        return node if node and sum(map(self.readers, node.outputs)) <= 1 else None

    def tensor(self, name: str) -> Tensor | None:
        value = self.constants.get(name)
        return value if isinstance(value, Tensor) else None

    def value(self, name: str) -> Array | None:
        """The value of a small constant."""
        tensor = self.tensor(name)
        return None if tensor is None else tensor.known

    def number(self, name: str) -> float | None:
        """The value of a constant of rank 0."""
        value = self.value(name)
        return float(value) if value is not None and value.ndim == 0 else None

    def add_constant(self, tensor: Tensor) -> str:
        name = f"constant{OURS}{next(_serials)}"
        self.constants[name] = tensor
        return name

    def add(self, op_type: str, *inputs: str, like: Node, domain: str = "", **attributes: Any) -> str:
        """Append a node that stands in for `like` in messages. Returns the name of its output."""
        output = f"{op_type}{OURS}{next(_serials)}"
        self.append(Node(op_type, list(inputs), [output], attributes, domain, name=like.name or like.outputs[0]))
        return output

    def append(self, node: Node) -> None:
        self.nodes.append(node)
        self._producers |= dict.fromkeys(node.outputs, node)


# Adds nodes that compute the same as a node's first output and returns that value's name, or else returns None.
Rule = Callable[[Editor, Node], str | None]


def rewrite(graph: Graph, rules: Mapping[str, Sequence[Rule]]) -> Graph:
    """Apply to each node the first rule for its operator that fits. What becomes unused is left for `prune`."""
    editor = Editor(graph)
    for node in graph.nodes:
        applies = node.domain in ("", MICROSOFT) and node.outputs and not any(node.outputs[1:])
        before = len(editor.nodes)
        result = next(filter(None, (rule(editor, node) for rule in rules.get(node.op_type, ()) if applies)), None)
        if result is None:
            editor.append(node)
        elif len(editor.nodes) > before and editor.nodes[-1].outputs == [result]:
            editor.append(replace(editor.nodes.pop(), outputs=node.outputs[:1]))
        else:
            editor.append(Node("Identity", [result], node.outputs[:1], name=node.name))
    return replace(graph, nodes=editor.nodes, constants=editor.constants)
