"""Computes each value once."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from ..model.graph import Graph, Node
from ..tensor import Tensor

_SMALL = 64  # elements; exporters repeat small constants, and larger ones are not worth comparing
_RANDOM = ("Random", "Bernoulli", "Multinomial", "Dropout")


def _key(value: Any) -> Hashable:
    """Equal for equal attributes and small constants."""
    if isinstance(value, Tensor) and value.size <= _SMALL and (known := value.known) is not None:
        return value.dtype.code, value.shape, known.tobytes()
    if isinstance(value, list):
        return tuple(map(_key, value))
    return repr(value) if isinstance(value, int | float | str) else id(value)


def _repeatable(node: Node) -> bool:
    return node.domain in ("", "com.microsoft") and not node.subgraphs and not node.op_type.startswith(_RANDOM)


def merge_duplicates(graph: Graph) -> Graph:
    """Readers of a duplicate, or of an Identity, read the original. An Identity keeps the name for whoever needs it."""
    first: dict[Hashable, str] = {}
    originals = {name: first.setdefault(_key(value), name) for name, value in graph.constants.items()}
    seen: dict[Hashable, Node] = {}
    nodes = []
    for stated in graph.nodes:
        node = replace(stated, inputs=[originals.get(name, name) for name in stated.inputs])
        if (node.domain, node.op_type, len(node.inputs), len(node.outputs)) == ("", "Identity", 1, 1):
            originals[node.outputs[0]] = node.inputs[0]
        elif _repeatable(node):
            attributes = tuple((name, _key(value)) for name, value in sorted(node.attributes.items()))
            key = node.domain, node.op_type, node.opset, *node.inputs, tuple(map(bool, node.outputs)), attributes
            if (original := seen.setdefault(key, node)) is not node:
                pairs = [pair for pair in zip(node.outputs, original.outputs, strict=True) if pair[0]]
                originals.update(pairs)
                nodes += [Node("Identity", [source], [name], name=node.name) for name, source in pairs]
                continue
        nodes.append(node)
    return replace(graph, nodes=nodes)
