"""Joins products of one value with several weights, such as queries, keys and values, into one wider product.

That saves dispatches, and gives a GPU more workgroups at once. Each result is then a slice, into which no pointwise
work can fuse, so only products whose readers begin with a reshape are joined.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..dtypes import int64
from ..model.graph import Graph, Node
from ..ops.registry import MICROSOFT
from ..tensor import Tensor, constant, full
from .editing import Editor, reads_values

# The second input of each is its weight. These others hold a value for each of its outputs.
_VECTORS = {("", "MatMul"): (), ("", "Gemm"): (2,), ("", "Conv"): (2,), (MICROSOFT, "MatMulIntegerToFloat"): (3, 5, 6)}
_VIEWS = ("Reshape", "Split", "Slice", "Unsqueeze")
MAX_BYTES = 16 << 20  # of one weight; joining holds each twice for a moment, and larger ones fill a GPU by themselves


@dataclass(frozen=True)
class _Projection:
    product: Node
    last: Node  # the Add of a bias, or else the product
    weight: Tensor
    vectors: Mapping[int | None, str]  # by their place among the product's inputs; None for what `last` adds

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
        shared = {at: name for at, name in enumerate(node.inputs) if name and at != 1 and at not in self.vectors}
        stated = repr((shared, sorted(node.attributes.items())))
        return node.op_type, stated, self.weight.dtype, shape[: self.axis], shape[self.axis + 1 :]


def _projection(editor: Editor, node: Node, readers: Mapping[str, Sequence[Node]]) -> _Projection | None:
    places = _VECTORS.get((node.domain, node.op_type))
    if places is None or len(node.outputs) != 1 or node.attributes.get("group", 1) != 1:
        return None
    weight, convolves = editor.tensor(node.inputs[1]), node.op_type == "Conv"
    if weight is None or not 0 < weight.nbytes <= MAX_BYTES or not (weight.ndim > 2 if convolves else weight.ndim == 2):
        return None
    last = node
    vectors: dict[int | None, str] = {at: name for at, name in enumerate(node.inputs) if name and at in places}
    match readers[node.outputs[0]]:
        case [Node("Add", [a, b], [_], domain="") as add] if not convolves:
            last, vectors[None] = add, b if a == node.outputs[0] else a
    found = _Projection(node, last, weight, vectors)
    fits = all(it is not None and it.shape in ((), (1,), (found.width,)) for it in map(editor.tensor, vectors.values()))
    return found if fits and all(reader.op_type in _VIEWS for reader in readers[last.outputs[0]]) else None


def _joined_vector(editor: Editor, family: Sequence[_Projection], place: int | None) -> str:
    """A missing bias or zero point is zero."""
    given = [editor.tensor(it.vectors.get(place, "")) for it in family]
    zero = full([], 0, next(vector.dtype for vector in given if vector is not None))
    parts = (
        (zero if vector is None else vector).broadcast_to([it.width]) for vector, it in zip(given, family, strict=True)
    )
    return editor.add("Concat", *map(editor.add_constant, parts), like=family[0].product, axis=0)


def _add_joined(editor: Editor, family: Sequence[_Projection]) -> None:
    node = family[0].product
    inputs = dict[int | None, str](enumerate(node.inputs))
    inputs[1] = editor.add("Concat", *(it.product.inputs[1] for it in family), like=node, axis=family[0].axis)
    inputs |= {place: _joined_vector(editor, family, place) for place in {at: 0 for it in family for at in it.vectors}}
    names = (inputs.get(at, "") for at in range(max(len(it.product.inputs) for it in family)))
    y = editor.add(node.op_type, *names, like=node, domain=node.domain, **node.attributes)
    y = editor.add("Add", y, inputs[None], like=node) if None in inputs else y
    widths = editor.add_constant(constant([it.width for it in family], int64))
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
