"""Removing work that need not be done in every run."""

from contextlib import suppress
from dataclasses import replace

from ..context import holding
from ..errors import Error
from ..model.graph import Graph
from ..ops.binding import BoundNode
from ..tensor import NeedsValue, answers


def prune(graph: Graph) -> Graph:
    """Drop the nodes and constants that no output depends on."""
    needed = set(graph.outputs)
    kept = []
    for node in reversed(graph.nodes):
        if needed.intersection(node.outputs):
            kept.append(node)
            needed.update(node.reads)
    constants = {name: value for name, value in graph.constants.items() if name in needed}
    return replace(graph, nodes=kept[::-1], constants=constants)


def fold_constants(graph: Graph) -> Graph:
    """Call the nodes that read only constants. Any GPU work that they record runs once, when a plan first needs it."""
    constants = dict(graph.constants)
    kept = []
    with holding(answers, iter(())):
        for node in graph.nodes:
            if all(name in constants for name in node.reads) and (bound := BoundNode(node)).is_pure:
                # A node that fails here stays, and reports its error if a run reaches it.
                with suppress(NeedsValue, Error):
                    constants |= bound.call([constants.get(name) for name in node.inputs])
                    continue
            kept.append(node)
    return replace(graph, nodes=kept, constants=constants)
