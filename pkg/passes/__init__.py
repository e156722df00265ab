"""Rewrites from graph to graph. Pointwise fusion and layout need shapes, so they happen later, in `kernels`."""

from dataclasses import replace

from ..model.graph import Graph
from ..ops.binding import BoundNode
from .convolutions import absorb_into_convolutions
from .folding import fold_constants, prune
from .idioms import recognize_idioms
from .merging import merge_duplicates
from .ordering import order_by_need
from .quantized import use_integer_kernels
from .siblings import join_siblings

PASSES = (
    use_integer_kernels,  # while the weights are still integers
    fold_constants,
    merge_duplicates,
    recognize_idioms,
    absorb_into_convolutions,
    join_siblings,
    merge_duplicates,  # so that layers which share weights share the joined ones
    fold_constants,
    order_by_need,
)


def optimize(graph: Graph) -> Graph:
    graph = prune(graph)
    for node in graph.nodes:
        BoundNode(node)  # refuses faulty attributes and counts of inputs, which a rule would trip over or drop
    nodes = [
        replace(node, attributes=node.attributes | {name: optimize(body) for name, body in node.subgraphs.items()})
        for node in graph.nodes
    ]
    graph = replace(graph, nodes=nodes)
    for rewrite in PASSES:
        graph = prune(rewrite(graph))
    return graph
