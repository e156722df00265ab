"""Runs each node as late as it can."""

from dataclasses import replace

from ..model.graph import Graph, Node


def order_by_need(graph: Graph) -> Graph:
    """Depth first, the longest branch before the others.

    Some exporters list nodes breadth first. Every side branch then holds its memory from the start, and is cut off
    from its reader, with which it could fuse, wherever the plan waits for a computed shape.
    """
    producers = {name: node for node in graph.nodes for name in node.outputs}
    depths: dict[Node, int] = {}
    sources: dict[Node, list[Node]] = {}
    for node in graph.nodes:
        sources[node] = [producers[name] for name in reversed(node.reads) if name in producers]
        sources[node].sort(key=depths.__getitem__)
        depths[node] = 1 + depths[sources[node][-1]] if sources[node] else 0

    outputs = set(graph.outputs)
    stack = [node for node in reversed(graph.nodes) if outputs.intersection(node.outputs)]
    ordered: dict[Node, None] = {}
    while stack:
        if waiting := sources[stack[-1]]:
            stack.append(waiting.pop())
        else:
            ordered.setdefault(stack.pop())
    return replace(graph, nodes=list(ordered))
