"""Joins products of one value with several weights, such as queries, keys and values, into one wider product.

That saves dispatches, and gives a GPU more workgroups at once. Each result is then a slice, into which no pointwise
work can fuse, so only products whose readers begin with a reshape are joined.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..model.graph import Graph, Node
from ..tensor import Tensor, constant, full
from .editing import Editor, reads_values

_VIEWS = ("Reshape", "Split", "Slice", "Unsqueeze")
MAX_BYTES = 16 << 20  # of one weight; joining holds each twice for a moment, and larger ones fill a GPU by themselves


@dataclass(frozen=True)
class _Projection:
    product: Node
    last: Node  # the Add of a MatMul's bias, or else the product
    weight: Tensor
    bias: str

    @property
    def axis(self) -> int:
        """Of the weight, along which its outputs lie."""
        return 0 if self.product.op_type == "Conv" or self.product.attributes.get("transB") else 1

    @property
    def width(self) -> int:
        return self.weight.shape[self.axis]

    @property
    def family(self) -> Hashable:
        node, shape = self.product, self.weight.shape
        attributes = repr(sorted(node.attributes.items()))
        return node.op_type, node.inputs[0], attributes, self.weight.dtype, shape[: self.axis], shape[self.axis + 1 :]


def _projection(editor: Editor, node: Node, readers: Mapping[str, Sequence[Node]]) -> _Projection | None:
    if node.domain or node.op_type not in ("MatMul", "Gemm", "Conv") or len(node.inputs) < 2 or len(node.outputs) != 1:
        return None
    weight = editor.tensor(node.inputs[1])
    if weight is None or weight.dtype.kind != "float" or not 0 < weight.nbytes <= MAX_BYTES:
        return None
    if node.attributes.get("group", 1) != 1 or not (weight.ndim > 2 if node.op_type == "Conv" else weight.ndim == 2):
        return None
    last, bias = node, [*node.inputs, ""][2]
    match readers[node.outputs[0]]:
        case [Node("Add", [a, b], [_], domain="") as add] if node.op_type == "MatMul":
            last, bias = add, b if a == node.outputs[0] else a
    found, vector = _Projection(node, last, weight, bias), editor.tensor(bias)
    fits = not bias or (vector is not None and vector.shape == (found.width,) and vector.dtype is weight.dtype)
    return found if fits and all(reader.op_type in _VIEWS for reader in readers[last.outputs[0]]) else None


def _add_joined(editor: Editor, family: Sequence[_Projection]) -> None:
    first = family[0]
    node = first.product
    weights = editor.add("Concat", *(it.product.inputs[1] for it in family), like=node, axis=first.axis)
    biases = [it.bias or editor.add_constant(full([it.width], -0.0, it.weight.dtype)) for it in family]
    bias = [editor.add("Concat", *biases, like=node, axis=0)] if any(it.bias for it in family) else []
    if node.op_type == "MatMul":
        y = editor.add("MatMul", node.inputs[0], weights, like=node)
        y = editor.add("Add", y, *bias, like=first.last) if bias else y
    else:
        y = editor.add(node.op_type, node.inputs[0], weights, *bias, like=node, **node.attributes)
    widths = editor.add_constant(constant([it.width for it in family]))
    axis = 1 if node.op_type == "Conv" else -1
    editor.append(Node("Split", [y, widths], [it.last.outputs[0] for it in family], {"axis": axis}, name=node.name))


def join_siblings(graph: Graph) -> Graph:
    editor = Editor(graph)
    readers: defaultdict[str, list[Node]] = defaultdict(list)
    for node in [*filter(reads_values, graph.nodes), Node("the caller", graph.outputs, [])]:
        for name in node.reads:
            readers[name].append(node)
    families: defaultdict[Hashable, list[_Projection]] = defaultdict(list)
    for node in graph.nodes:
        if projection := _projection(editor, node, readers):
            families[projection.family].append(projection)
    joined = {family[0].product: family for family in families.values() if len(family) > 1}
    replaced = {it.last for family in joined.values() for it in family}
    for node in graph.nodes:
        if node in joined:
            _add_joined(editor, joined[node])
        if node not in replaced:
            editor.append(node)
    return replace(graph, nodes=editor.nodes, constants=editor.constants)
