"""Computes each value once."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from ..execution.recording import signature
from ..model.graph import Graph, Node
from ..ops.binding import BoundNode
from ..ops.registry import MICROSOFT
from ..tensor import Tensor


def _key(value: Any) -> Hashable:
    """Equal for equal attributes and small constants, which exporters repeat."""
    if isinstance(value, Tensor) and value.storage.constant:
        return signature(value)
    if isinstance(value, list):
        return tuple(map(_key, value))
    return repr(value) if isinstance(value, int | float | str) else id(value)


def merge_duplicates(graph: Graph) -> Graph:
    """Readers of a duplicate, or of an Identity, read the original. An Identity keeps the name for whoever needs it."""
    first: dict[Hashable, str] = {}
    originals = {name: first.setdefault(_key(value), name) for name, value in graph.constants.items()}
    seen: dict[Hashable, Node] = {}
    nodes = []
    for stated in graph.nodes:
        node = replace(stated, inputs=[originals.get(name, name) for name in stated.inputs])
        if (node.domain, node.op_type, len(node.outputs)) == ("", "Identity", 1):
            originals[node.outputs[0]] = node.inputs[0]
        elif node.domain in ("", MICROSOFT):
            attributes = tuple((name, _key(value)) for name, value in sorted(node.attributes.items()))
            key = node.domain, node.op_type, node.opset, *node.inputs, tuple(map(bool, node.outputs)), attributes
            if (original := seen.setdefault(key, node)) is not node and BoundNode(node).is_pure:
                pairs = [pair for pair in zip(node.outputs, original.outputs, strict=True) if pair[0]]
                originals.update(pairs)
                nodes += [Node("Identity", [source], [name], name=node.name) for name, source in pairs]
                continue
        nodes.append(node)
    return replace(graph, nodes=nodes)
