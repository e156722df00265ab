"""Makes a convolution's neighbours part of it."""

import numpy as np

from ..dtypes import Array, float32
from ..errors import InputError
from ..layout import axes_of
from ..model.graph import Graph, Node
from ..tensor import constant
from .editing import Editor, rewrite


def _zero_widths(editor: Editor, pad: Node, rank: int) -> Array | None:
    """How many zeros it puts before and after each axis, as two rows. None if it does anything else."""
    amounts, fill, axes = (editor.value(name) if name else np.zeros(0) for name in [*pad.inputs, "", "", ""][1:4])
    if amounts is None or fill is None or axes is None or pad.attributes.get("mode", "constant") != "constant":
        return None
    amounts = np.asarray(pad.attributes.get("pads", amounts))  # attributes, before opset 11
    axes = axes if axes.size else np.arange(rank)
    whole = amounts.dtype.kind == axes.dtype.kind == "i" and amounts.shape == (2 * axes.size,)
    if not whole or fill.any() or pad.attributes.get("value") or amounts.min() < 0:
        return None
    widths = np.zeros((2, rank), np.int64)
    try:
        widths[:, axes_of([*map(int, axes.flat)], rank)] = amounts.reshape(2, -1)
    except InputError:  # the Pad stays, and reports it
        return None
    return widths


def _padding(editor: Editor, node: Node) -> str | None:
    """Zeros around the image become its own pads. TensorFlow's "same" convolutions are exported so."""
    pad = editor.producer(node.inputs[0], "Pad")
    if pad is None or pad.domain or (w := editor.tensor(node.inputs[1])) is None or w.ndim < 3:
        return None
    widths, own = _zero_widths(editor, pad, w.ndim), node.attributes.get("pads") or [0] * 2 * (w.ndim - 2)
    if widths is None or widths[:, :2].any() or len(own) != widths[:, 2:].size or min(own) < 0:
        return None
    if node.attributes.get("auto_pad", "NOTSET") not in (["NOTSET"] if any(own) else ["NOTSET", "VALID"]):
        return None
    geometry = node.attributes | {"auto_pad": "NOTSET", "pads": (widths[:, 2:].ravel() + own).tolist()}
    return editor.add("Conv", pad.inputs[0], *node.inputs[1:], like=node, **geometry)


def _batch_normalization(editor: Editor, node: Node) -> str | None:
    """After a convolution with constant weights, it becomes part of those."""
    conv = editor.sole_producer(node.inputs[0], "Conv")
    if conv is None or node.attributes.get("training_mode") or not node.attributes.get("spatial", 1):
        return None
    w, *vectors = (editor.tensor(name) for name in (*filter(None, conv.inputs[1:]), *node.inputs[1:]))
    if w is None or w.dtype is not float32 or w.ndim < 3:
        return None
    values = [it.known for it in vectors if it is not None and it.shape == w.shape[:1] and it.known is not None]
    if len(values) != len(vectors):
        return None
    *bias, scale, shift, mean, variance = (value.astype(float) for value in values if value is not None)
    gain = scale / (variance + node.attributes.get("epsilon", 1e-5)) ** 0.5
    gains = constant(gain.reshape(-1, *[1] * (w.ndim - 1)), float32)
    weights = editor.add("Mul", conv.inputs[1], editor.add_constant(gains), like=node)
    offset = editor.add_constant(constant((sum(bias) - mean) * gain + shift, float32))
    return editor.add("Conv", conv.inputs[0], weights, offset, like=conv, **conv.attributes)


def absorb_into_convolutions(graph: Graph) -> Graph:
    return rewrite(graph, {"Conv": [_padding], "BatchNormalization": [_batch_normalization]})
