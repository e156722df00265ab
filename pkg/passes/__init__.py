"""Rewrites from graph to graph. Pointwise fusion and layout need shapes, so they happen later, in `kernels`."""

from dataclasses import replace

from ..model.graph import Graph
from .folding import fold_constants, prune
from .idioms import recognize_idioms
from .merging import merge_duplicates
from .quantized import use_integer_kernels


def optimize(graph: Graph) -> Graph:
    nodes = [
        replace(node, attributes=node.attributes | {name: optimize(body) for name, body in node.subgraphs.items()})
        for node in graph.nodes
    ]
    graph = replace(graph, nodes=nodes)
    # Quantization patterns come first, while the weights are still integers.
    for rewrite in (use_integer_kernels, fold_constants, merge_duplicates, recognize_idioms, fold_constants):
        graph = prune(rewrite(graph))
    return graph
