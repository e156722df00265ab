"""Seeded 4-bit language models, with the nodes that onnxruntime-genai's model builder writes for Llama."""

from dataclasses import dataclass

import numpy as np

from onnx_wgsl.fixtures.models import tensor_type

from ..trial import Cache, Feeds
from ._building import Builder

BLOCK = 32  # weights that share a scale
POSITIONS = 2048


@dataclass(frozen=True)
class Decoder:
    layers: int
    heads: int
    key_heads: int
    head_size: int
    feed_forward: int
    vocabulary: int

    @property
    def cache(self) -> Cache:
        names = [f"{layer}.{kind}" for layer in range(self.layers) for kind in ("key", "value")]
        updates = {f"past_key_values.{name}": f"present.{name}" for name in names}
        return Cache(list(updates), updates)

    def feeds(self, past: int, new: int, capacity: int = 256) -> Feeds:
        """Seeded tokens after a seeded past, in a cache with room for `capacity`."""
        rng = np.random.default_rng(past)
        shape, room = (1, self.key_heads, past, self.head_size), [(0, 0), (0, 0), (0, capacity - past), (0, 0)]
        return {
            "input_ids": rng.integers(0, self.vocabulary, (1, new)),
            "attention_mask": np.ones((1, past + new), np.int64),
            **{name: np.pad(rng.standard_normal(shape, np.float32), room) for name in self.cache.inputs},
        }

    def seeded(self) -> bytes:
        net = _Layers(self)
        x = net.embedding()
        normed = net.node("SimplifiedLayerNormalization", x, net.gain())
        for layer in range(self.layers):
            normed, x = net.add_and_normalize(x, net.attention(normed, layer))
            normed, x = net.add_and_normalize(x, net.feed_forward(normed))
        net.product(normed, net.width, self.vocabulary, name="logits")
        integers, floats = np.dtype("int64"), np.dtype("float32")
        inputs = {
            "input_ids": tensor_type(integers, ["batch", "new"]),
            "attention_mask": tensor_type(integers, ["batch", "total"]),
            **dict.fromkeys(self.cache.inputs, tensor_type(floats, ["batch", self.key_heads, "past", self.head_size])),
        }
        return net.model(inputs, ["logits", *self.cache.updates.values()])


class _Layers(Builder):
    def __init__(self, sizes: Decoder) -> None:
        super().__init__()
        self.sizes, self.width, self._rng = sizes, sizes.heads * sizes.head_size, np.random.default_rng(0)
        one, int32 = self.constant([1]), tensor_type(np.dtype("int32")).tensor_type.elem_type
        last = self.node("Sub", self.node("ReduceSum", "attention_mask", one, keepdims=0), one)
        total = self.node("Gather", self.node("Shape", "attention_mask"), self.constant(1))
        self._lengths = [self.node("Cast", it, to=int32) for it in (last, total)]
        angles = np.outer(np.arange(POSITIONS), np.logspace(0, -4, sizes.head_size // 2))
        self._rotation = [self.constant(it(angles).astype(np.float32)) for it in (np.cos, np.sin)]

    def gain(self) -> str:
        return self.constant(self._rng.uniform(0.5, 1.5, self.width).astype(np.float32))

    def _weights(self, inputs: int, outputs: int, *block_shape: int) -> tuple[str, str]:
        codes = self._rng.integers(0, 256, (outputs, inputs // 2), np.uint8).reshape(outputs, -1, *block_shape)
        scales = self._rng.normal(0, 0.2 * inputs**-0.5, (outputs, inputs // BLOCK))
        return self.constant(codes), self.constant(scales.astype(np.float32))

    def embedding(self) -> str:
        codes, scales = self._weights(self.width, self.sizes.vocabulary)
        return self.node("com.microsoft.GatherBlockQuantized", codes, "input_ids", scales, bits=4, block_size=BLOCK)

    def product(self, x: str, inputs: int, outputs: int, name: str = "") -> str:
        weights = self._weights(inputs, outputs, BLOCK // 2)
        return self.node("com.microsoft.MatMulNBits", x, *weights, name=name, K=inputs, N=outputs, block_size=BLOCK)

    def add_and_normalize(self, x: str, y: str) -> list[str]:
        operator = "com.microsoft.SkipSimplifiedLayerNormalization"
        return self.node_with([None, "", "", None], operator, x, y, self.gain(), epsilon=1e-5)[::3]

    def attention(self, x: str, layer: int) -> str:
        sizes = self.sizes
        projected = self.product(x, self.width, (sizes.heads + 2 * sizes.key_heads) * sizes.head_size)
        past = sizes.cache.inputs[2 * layer : 2 * layer + 2]
        attended, *_ = self.node_with(
            [None, *(sizes.cache.updates[name] for name in past)],
            "com.microsoft.GroupQueryAttention",
            *(projected, "", "", *past, *self._lengths, *self._rotation),
            num_heads=sizes.heads,
            kv_num_heads=sizes.key_heads,
            do_rotary=1,
        )
        return self.product(attended, self.width, self.width)

    def feed_forward(self, x: str) -> str:
        gate, up = (self.product(x, self.width, self.sizes.feed_forward) for _ in range(2))
        gated = self.node("Mul", self.node("Mul", gate, self.node("Sigmoid", gate)), up)
        return self.product(gated, self.sizes.feed_forward, self.width)


SMALL = Decoder(layers=3, heads=6, key_heads=2, head_size=32, feed_forward=256, vocabulary=300)
