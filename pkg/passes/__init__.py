"""Rewrites from graph to graph. Pointwise fusion and layout need shapes, so they happen later, in `kernels`."""

from dataclasses import replace

from ..model.graph import Graph
from .folding import fold_constants, prune
from .quantized import use_integer_kernels


def optimize(graph: Graph) -> Graph:
    nodes = [
        replace(node, attributes=node.attributes | {name: optimize(body) for name, body in node.subgraphs.items()})
        for node in graph.nodes
    ]
    graph = replace(graph, nodes=nodes)
    for rewrite in (use_integer_kernels, prune, fold_constants, prune):
        graph = rewrite(graph)
    return graph
