"""Attention, rotary embedding and recurrent layers, at sizes from real networks."""

from dataclasses import replace

import numpy as np

from onnx_wgsl.fixtures.models import make_model, node, tensor_type

from ..trial import Feeds
from . import Workload
from ._single import Input, feed, single, weight


def small(*shape: int) -> Input:
    """Weights that keep a recurrence from being chaotic."""
    normal = weight(*shape)
    return replace(normal, make=lambda rng: normal.make(rng) * np.float32(shape[-1] ** -0.5))


def spelled_out(queries: int, keys: int, heads: int, size: int) -> Workload | None:
    """The peer's fused kernel for many queries gives wrong answers on lavapipe, so there it runs the bare steps."""
    shapes = {"q": (heads, queries, size), "k": (heads, size, keys), "v": (heads, keys, size)}
    declared = {name: tensor_type(np.dtype("float32"), shape) for name, shape in shapes.items()}
    nodes = [node("MatMul", "q k", "scores"), node("Softmax", "scores", "weights"), node("MatMul", "weights v", "y")]

    def feeds() -> Feeds:
        rng = np.random.default_rng(0)
        return {name: rng.standard_normal(shape, np.float32) / 2 for name, shape in shapes.items()}

    workload = Workload(
        "MatMul, Softmax and MatMul", lambda _: make_model(nodes, declared, ["y"]).SerializeToString(), feeds
    )
    return workload if queries > 1 else None


def multi_head(name: str, queries: int, keys: int, heads: int, size: int) -> Workload:
    inputs = [feed(1, tokens, heads * size) for tokens in (queries, keys, keys)]
    return single(
        f"attention {name}",
        "com.microsoft.MultiHeadAttention",
        inputs,
        {"num_heads": heads},
        stand_in=spelled_out(queries, keys, heads, size),
    )


def grouped(name: str, tokens: int, past: int, heads: int, kv_heads: int, size: int) -> Workload:
    """Packed inputs and rotary embedding, as ONNX Runtime's model builder writes them."""
    total = past + tokens
    cache, table = feed(1, kv_heads, past, size), small(2048, size // 2)
    last = Input(lambda _: np.array([total - 1], np.int32), constant=False)
    inputs = [
        feed(1, tokens, (heads + 2 * kv_heads) * size),
        None,
        None,
        cache,
        cache,
        last,
        np.int32(total),
        table,
        table,
    ]
    attributes = {"num_heads": heads, "kv_num_heads": kv_heads, "do_rotary": 1}
    return single(
        f"attention {name}",
        "com.microsoft.GroupQueryAttention",
        inputs,
        attributes,
        outputs=3,
        stand_in=spelled_out(tokens, total, heads, size),
    )


def recurrent(operator: str, steps: int, batch: int, size: int, hidden: int, **attributes: object) -> Workload:
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    columns = hidden * {"GRU": 3, "LSTM": 4}[operator]
    weights = [small(directions, columns, size), small(directions, columns, hidden), small(directions, 2 * columns)]
    name = f"recurrent {operator} {steps}x{batch}x{size} to {directions}x{hidden}"
    return single(name, operator, [feed(steps, batch, size), *weights], {"hidden_size": hidden, **attributes})


WORKLOADS = [
    multi_head("MiniLM, 128 tokens", 128, 128, heads=12, size=32),
    multi_head("ViT, 197 tokens", 197, 197, heads=12, size=64),
    multi_head("Whisper encoder, 1500 tokens", 1500, 1500, heads=6, size=64),
    multi_head("Whisper decoder, 1 on 1500", 1, 1500, heads=6, size=64),
    grouped("SmolLM2 prefill, 256 tokens", 256, 0, heads=9, kv_heads=3, size=64),
    grouped("SmolLM2 decode, 1 on 512", 1, 511, heads=9, kv_heads=3, size=64),
    grouped("Qwen prefill, 203 tokens", 203, 0, heads=16, kv_heads=8, size=128),
    grouped("Qwen decode, 1 on 2000", 1, 1999, heads=16, kv_heads=8, size=128),
    single(
        "rotary 512x32x128",
        "com.microsoft.RotaryEmbedding",
        [feed(1, 512, 4096), feed(1, 512, dtype="int64", high=2048), weight(2048, 64), weight(2048, 64)],
    ),
    recurrent("LSTM", 500, 1, 640, 256, direction="bidirectional"),
    recurrent("LSTM", 40, 6, 288, 48, direction="bidirectional"),
    recurrent("GRU", 100, 1, 257, 256, linear_before_reset=1),
]
