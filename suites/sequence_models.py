"""Attention and recurrent layers on large and odd shapes, against ONNX's reference and ONNX Runtime."""

import zlib

import numpy as np

from onnx_wgsl.fixtures import Tolerance
from onnx_wgsl.fixtures.build import Const, graph_case, node, node_case, onnx_reference, onnxruntime_reference

CLOSE = Tolerance(2e-5, 2e-5)
HALF = Tolerance(4e-3, 4e-3)


class Draws:
    """Values that depend only on the name of their case."""

    def __init__(self, name):
        self.rng = np.random.default_rng(zlib.crc32(name.encode()))

    def __call__(self, *shape, scale=1.0, dtype=np.float32):
        return (self.rng.standard_normal(shape) * scale).astype(dtype)

    def integers(self, low, high, *shape, dtype=np.int32):
        return self.rng.integers(low, high, shape).astype(dtype)

    def tables(self, *shape, dtype=np.float32):
        angles = self(*shape, scale=3)
        return [np.cos(angles).astype(dtype), np.sin(angles).astype(dtype)]


def against_runtime(name, operator, inputs, attributes, outputs=1, tolerance=CLOSE, **options):
    label = f"{operator.removeprefix('com.')}/{name}"
    options |= {"outputs": outputs, "tolerance": tolerance, "reference": onnxruntime_reference}
    return node_case(label, operator, inputs, attributes, **options)


def attention(
    name,
    batch,
    heads,
    kv_heads,
    queries,
    keys,
    size,
    *,
    v_size=None,
    mask=None,
    past=0,
    lengths=None,
    dtype=np.float32,
    outputs=1,
    **attributes,
):
    draw, v_size = Draws(name), v_size or size
    shapes = [(heads, queries, size), (kv_heads, keys, size), (kv_heads, keys, v_size)]
    inputs = [draw(batch, *shape, dtype=dtype) for shape in shapes]
    inputs.append(mask(draw) if mask else None)
    inputs += [draw(batch, kv_heads, past, width, dtype=dtype) if past else None for width in (size, v_size)]
    inputs.append(None if lengths is None else np.int64(lengths))
    tolerance = HALF if dtype is np.float16 else CLOSE
    return node_case(
        f"Attention/{name}",
        "Attention",
        inputs,
        attributes,
        outputs=outputs,
        tolerance=tolerance,
        reference=onnx_reference,
    )


def attention_cases():
    def with_blind_rows(draw):
        return (draw(2, 1, 70, 131) > 0) & (draw(70, 1) > -1)

    def lowest(draw):
        return np.where(draw(1, 1, 67, 1) * draw(67) ** 2 > 0.1, 0, np.finfo(np.float32).min).astype(np.float32)

    yield attention("prefill", 2, 3, 3, 197, 197, 32)
    yield attention("causal_grouped", 1, 6, 2, 150, 150, 16, is_causal=1, past=33, outputs=3)
    yield attention("odd_sizes", 2, 2, 1, 67, 45, 7, v_size=13, mask=lambda draw: draw(2, 67, 45))
    yield attention("wide_values", 1, 2, 2, 65, 50, 8, v_size=134)
    yield attention("deep_keys", 1, 2, 1, 9, 70, 300, v_size=8, is_causal=1)
    yield attention("decode", 2, 4, 2, 1, 1, 16, past=2500, outputs=3)
    yield attention("decode_odd", 3, 3, 3, 1, 333, 10, v_size=71, mask=lambda draw: draw(3, 1, 1, 333) > 0)
    yield attention("split_odd", 2, 2, 1, 3, 1601, 6, v_size=71, mask=lambda draw: draw(3, 1601) > [[0], [99], [2.5]])
    yield attention("split_window", 3, 2, 2, 2, 2100, 8, lengths=[2100, 0, 3], is_causal=1, left_window_size=900)
    yield attention("split_prefill", 1, 1, 1, 130, 1100, 8, scale=2.0)
    yield attention("few_queries", 1, 2, 1, 6, 97, 16, softcap=1.5)
    yield attention("more_keys_than_loops", 1, 1, 1, 9, 70_001, 4)
    yield attention("blind_rows", 2, 2, 2, 70, 131, 8, mask=with_blind_rows)
    yield attention("lowest_mask", 1, 2, 2, 67, 67, 8, mask=lowest)
    yield attention("peaked", 1, 2, 2, 70, 300, 4, scale=4.0)
    yield attention("window", 1, 2, 2, 200, 200, 8, left_window_size=17, right_window_size=40)
    yield attention("lengths", 4, 2, 1, 70, 160, 8, lengths=[160, 0, 31, 99], is_causal=1, left_window_size=50)
    yield attention(
        "lengths_scores", 3, 2, 1, 20, 60, 8, lengths=[60, 0, 11], is_causal=1, qk_matmul_output_mode=3, outputs=4
    )
    yield attention("float16", 1, 4, 2, 90, 90, 16, dtype=np.float16, is_causal=1)
    yield attention("float64", 1, 2, 1, 9, 11, 5, dtype=np.float64, is_causal=1)
    yield attention("no_queries", 1, 2, 2, 0, 5, 8)

    draw = Draws("views")
    turns = [node("Transpose", f"{x}0", x, perm=[0, 3, 2, 1]) for x in "qkv"]
    runs = [{f"{x}0": draw(2, 8, tokens, 3) for x in "qkv"} for tokens in (70, 5)]
    yield graph_case("Attention/transposed", [*turns, node("Attention", "q k v", "y")], *runs, tolerance=CLOSE)


def scaled_attention(name, q, k, v, mask):
    def spelled_out(q, k, v, mask):
        with np.errstate(invalid="ignore"):
            scores = q.astype(np.float64) @ k.swapaxes(2, 3) * 0.25 + mask
            weights = np.exp(scores - scores.max(-1, keepdims=True))
            return (weights / weights.sum(-1, keepdims=True) @ v).astype(np.float32)

    inputs = [q, k, v, mask]
    return node_case(
        f"ScaledAttention/{name}",
        "onnx_wgsl.ScaledAttention",
        inputs,
        {"scale": 0.25},
        expected=spelled_out,
        opset=1,
        tolerance=CLOSE,
    )


def scaled_attention_cases():
    draw = Draws("scaled")
    yield scaled_attention("broadcast", draw(1, 3, 66, 8), draw(2, 1, 41, 8), draw(1, 3, 41, 12), draw(2, 1, 1, 41))
    for queries, keys in [(4, 150), (66, 150), (5, 1500)]:
        q, mask = draw(1, 1, queries, 8), draw(queries, keys)
        q[0, 0, 0, 3], mask[1], mask[2, 77], mask[3, :-10] = np.nan, -np.inf, np.inf, -np.inf
        yield scaled_attention(f"not_finite_{queries}", q, draw(1, 1, keys, 8), draw(1, 1, keys, 8), mask)


def rotary_cases():
    for size, rotated, interleaved, dtype in [
        (64, 64, 0, np.float32),
        (22, 12, 0, np.float32),
        (18, 14, 1, np.float16),
        (32, 16, 1, np.float32),
    ]:
        name = f"{size}_{rotated}_{interleaved}"
        draw, tolerance = Draws(name), HALF if dtype is np.float16 else CLOSE
        x, positions = draw(3, 37, 5 * size, dtype=dtype), draw.integers(0, 90, 3, 37, dtype=np.int64)
        tables = [*map(Const, draw.tables(90, rotated // 2, dtype=dtype))]
        attributes = {"num_heads": 5, "rotary_embedding_dim": rotated, "interleaved": interleaved}
        yield node_case(
            f"RotaryEmbedding/{name}", "RotaryEmbedding", [x, *tables, positions], attributes, tolerance=tolerance
        )
        positions = np.int64([41]) if interleaved else positions
        yield against_runtime(
            name, "com.microsoft.RotaryEmbedding", [x, positions, *tables], attributes, tolerance=tolerance
        )


def multi_head_cases():
    draw, operator = Draws("multi_head"), "com.microsoft.MultiHeadAttention"
    q, k, v = draw(2, 70, 24), draw(2, 45, 24), draw(2, 45, 36)
    masks = {"ends": np.int32([45, 7]), "keys": draw.integers(0, 2, 2, 45), "pairs": draw.integers(0, 2, 2, 70, 45)}
    for name, mask in masks.items():
        yield against_runtime(name, operator, [q, k, v, Const(draw(84)), mask, draw(1, 3, 70, 45)], {"num_heads": 3})
    past = [draw(2, 3, 19, 8), draw(2, 3, 19, 8)]
    inputs = [q, draw(2, 70, 24), draw(2, 70, 24), None, None, None, *past]
    yield against_runtime("past", operator, inputs, {"num_heads": 3, "unidirectional": 1, "scale": 0.2}, 3)
    yield against_runtime("cached", operator, [q, *past, draw(72)], {"num_heads": 3})

    def unpacked(*parts):
        case = against_runtime("", operator, [x.reshape(2, -1, 24) for x in parts], {"num_heads": 3}).resolve()
        return next(iter(case.runs[0].expected.values())).value

    for name, inputs in {"packed_qkv": [draw(2, 70, 3, 3, 8)], "packed_kv": [q, draw(2, 45, 3, 2, 8)]}.items():
        parts = [*inputs[:-1], *np.moveaxis(inputs[-1], 3, 0)]
        yield node_case(
            f"microsoft.MultiHeadAttention/{name}",
            operator,
            inputs,
            {"num_heads": 3},
            expected=lambda *_, parts=parts: unpacked(*parts),
            tolerance=CLOSE,
        )


def projected_cases():
    draw, operator = Draws("projected"), "com.microsoft.Attention"
    x, weights, bias = draw(2, 67, 20), Const(draw(20, 72, scale=0.2)), Const(draw(72))
    masks = {
        "ends": np.int32([67, 7]),
        "ends_and_starts": np.int32([60, 67, 0, 31]),
        "pairs": draw.integers(0, 2, 2, 67, 67),
    }
    for name, mask in masks.items():
        yield against_runtime(name, operator, [x, weights, bias, mask], {"num_heads": 3})
    inputs = [x, weights, bias, None, None, draw(2, 1, 67, 67)]
    yield against_runtime("uneven", operator, inputs, {"num_heads": 2, "qkv_hidden_sizes": [14, 14, 44]})
    past, causal = draw(2, 2, 3, 11, 8), {"num_heads": 3, "unidirectional": 1}
    yield against_runtime("past", operator, [x, weights, bias, None, past], causal, 2)

    codes, operator = draw.integers(0, 256, 2, 67, 20, dtype=np.uint8), "com.microsoft.QAttention"
    weights = Const(draw.integers(0, 256, 20, 72, dtype=np.uint8))
    inputs = [
        codes,
        weights,
        bias,
        np.float32(0.01),
        Const(np.float32(0.003)),
        np.int32([67, 30]),
        np.uint8(120),
        Const(np.uint8(131)),
    ]
    yield against_runtime("per_tensor", operator, inputs, {"num_heads": 3})
    weights, scales = Const(draw.integers(-64, 64, 20, 72, dtype=np.int8)), Const(np.abs(draw(72, scale=0.005)))
    inputs = [
        codes,
        weights,
        bias,
        np.float32(0.01),
        scales,
        None,
        np.uint8(120),
        Const(draw.integers(-5, 5, 72, dtype=np.int8)),
        past,
    ]
    yield against_runtime("per_column", operator, inputs, causal, 2)


def grouped(
    name,
    tokens,
    cached,
    lengths,
    *,
    size=16,
    packed=False,
    pairs=0,
    bias=False,
    sinks=False,
    positions=False,
    dtype=np.float32,
    outputs=3,
    **attributes,
):
    """`cached` is the capacity of the past, and `lengths` count the new tokens too. Unused rows are zero."""
    draw, batch, total = Draws(name), len(lengths), max(lengths)
    parts = [draw(batch, tokens, heads * size, dtype=dtype) for heads in (6, 2, 2)]
    used = (np.arange(cached) < np.int32(lengths)[:, None] - tokens)[:, None, :, None]
    inputs = [np.concatenate(parts, 2), None, None] if packed else parts
    inputs += [draw(batch, 2, cached, size, dtype=dtype) * used for _ in "kv"]
    inputs += [np.int32(lengths) - 1, np.int32(total)]
    inputs += map(Const, draw.tables(max(total, cached) + 3, pairs, dtype=dtype)) if pairs else [None, None]
    inputs.append(draw.integers(0, total, batch, tokens, dtype=np.int64) if positions else None)
    inputs += [draw(batch, 1, tokens, total) if bias else None, draw(6) if sinks else None]
    attributes |= {"num_heads": 6, "kv_num_heads": 2, "do_rotary": int(pairs > 0)}
    tolerance = HALF if dtype is np.float16 else CLOSE
    return against_runtime(name, "com.microsoft.GroupQueryAttention", inputs, attributes, outputs, tolerance)


def grouped_cases():
    yield grouped("prompt", 75, 0, [75, 75], size=64, packed=True, pairs=32)
    yield grouped("prompt_into_fixed_cache", 40, 128, [40], pairs=8, rotary_interleaved=1)
    yield grouped("second_chunk", 33, 50, [83], size=32, pairs=8, local_window_size=21)
    yield grouped("growing", 1, 300, [301, 120, 2], packed=True, pairs=8)
    yield grouped("fixed_cache", 1, 700, [650, 1, 77], size=64, packed=True, pairs=32)
    yield grouped("fixed_cache_window", 1, 200, [150, 9], local_window_size=30, softcap=2.0, scale=0.4)
    yield grouped("sinks_and_bias", 1, 100, [90], pairs=8, bias=True, sinks=True)
    yield grouped("split_sinks", 1, 2048, [1999, 2], packed=True, pairs=8, sinks=True)
    yield grouped("smooth", 30, 0, [30], smooth_softmax=1)
    yield grouped("positions", 1, 60, [61, 20], pairs=8, positions=True)
    yield grouped("bidirectional", 30, 0, [30], causal=0)
    yield grouped("float16", 25, 64, [45], packed=True, pairs=8, dtype=np.float16)
    yield grouped("weights", 9, 12, [21], pairs=8, sinks=True, qk_output=2, outputs=4)
    yield grouped("scores", 9, 12, [21], bias=True, softcap=3.0, qk_output=1, outputs=4)


def recurrent(
    operator, name, steps, batch, hidden, *, lengths=None, full=True, dtype=np.float32, opset=None, **attributes
):
    draw, size = Draws(operator + name), 11
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    columns = hidden * {"RNN": 1, "GRU": 3, "LSTM": 4}[operator]
    weights = [Const(draw(directions, columns, n, scale=0.7 * n**-0.5, dtype=dtype)) for n in (size, hidden)]
    layout = attributes.get("layout")
    inputs = [draw(*((batch, steps) if layout else (steps, batch)), size, dtype=dtype), *weights]
    if full:
        state = (batch, directions, hidden) if layout else (directions, batch, hidden)
        inputs += [
            Const(draw(directions, 2 * columns, scale=0.3, dtype=dtype)),
            None if lengths is None else np.int32(lengths),
            draw(*state, dtype=dtype),
        ]
        if operator == "LSTM":
            inputs += [draw(*state, dtype=dtype), draw(directions, 3 * hidden, scale=0.3, dtype=dtype)]
    options = {"outputs": 2 + (operator == "LSTM"), "tolerance": HALF if dtype is np.float16 else CLOSE, "opset": opset}
    reference = onnx_reference if layout else onnxruntime_reference  # each lacks what the other is used for
    return node_case(
        f"{operator}/{name}", operator, inputs, {"hidden_size": hidden, **attributes}, reference=reference, **options
    )


def recurrent_cases():
    both = {"direction": "bidirectional"}
    for operator in ("RNN", "GRU", "LSTM"):
        yield recurrent(operator, "ragged", 23, 4, 37, lengths=[23, 1, 0, 12], clip=1.5, **both)
        yield recurrent(operator, "batch_first", 9, 3, 8, layout=1, **both)
        yield recurrent(operator, "sliced", 4, 2, 518, lengths=[4, 2], direction="reverse")
    yield recurrent("LSTM", "long", 300, 1, 128, full=False, opset=7, **both)
    yield recurrent("LSTM", "coupled", 9, 2, 5, input_forget=1)
    yield recurrent("LSTM", "float16", 9, 2, 7, dtype=np.float16)
    yield recurrent("GRU", "linear_before_reset", 31, 3, 66, linear_before_reset=1, **both)
    yield recurrent("RNN", "activations", 9, 2, 6, activations=["Relu", "Softsign"], **both)
    names = ["HardSigmoid", "LeakyRelu", "ScaledTanh", "Sigmoid", "Elu", "Affine"]
    numbers = {"activation_alpha": [0.3, 0.1, 0.9, 0.7, 0.5], "activation_beta": [0.4, 1.2, 0.1]}
    yield recurrent("LSTM", "activations", 9, 2, 6, activations=names, **numbers, **both)

    for name, scales, dtype, low in (("per_tensor", (2,), np.uint8, 64), ("per_column", (2, 80), np.int8, -64)):
        draw = Draws(name)
        weights = [Const(draw.integers(low, low + 128, 2, n, 80, dtype=dtype)) for n in (11, 20)]
        quantization = [
            Const(x) for _ in "WR" for x in (np.abs(draw(*scales, scale=0.003)), np.full(scales, low + 64, dtype))
        ]
        inputs = [
            draw(12, 1, 11),
            *weights,
            Const(draw(2, 160, scale=0.3)),
            None,
            draw(2, 1, 20),
            None,
            None,
            *quantization,
        ]
        yield against_runtime(name, "com.microsoft.DynamicQuantizeLSTM", inputs, {"hidden_size": 20, **both}, 3)


def linear_attention(rule, tokens, heads, depth, size, *, decay_size=1, outputs=2, dtype=np.float32):
    draw, (q_heads, kv_heads, v_heads) = Draws(rule), heads
    state_heads = v_heads or kv_heads
    widths = q_heads * depth, kv_heads * depth, state_heads * size
    inputs = [draw(2, tokens, width, scale=depth**-0.5, dtype=dtype) for width in widths]
    inputs.append(draw(2, state_heads, depth, size))
    inputs.append(
        -np.abs(draw(2, tokens, state_heads * decay_size, scale=0.2, dtype=dtype)) if "gated" in rule else None
    )
    inputs.append(np.abs(draw(2, tokens, state_heads, scale=0.3, dtype=dtype)) if "delta" in rule else None)
    attributes = {"update_rule": rule, "q_num_heads": q_heads, "kv_num_heads": kv_heads, "v_num_heads": v_heads}
    tolerance = HALF if dtype is np.float16 else CLOSE
    return node_case(
        f"LinearAttention/{rule}", "LinearAttention", inputs, attributes, outputs=outputs, tolerance=tolerance
    )


def stateful_cases():
    yield linear_attention("gated_delta", 90, (2, 2, 4), 32, 40)
    yield linear_attention("gated", 33, (6, 2, 0), 7, 35, decay_size=7, outputs=3)
    yield linear_attention("delta", 21, (3, 3, 0), 10, 5, dtype=np.float16)
    yield linear_attention("linear", 1, (4, 1, 0), 16, 70)
    draw = Draws("stateful")
    for length in (1, 131):
        inputs = [draw(2, 70, length), Const(draw(70, 1, 4)), Const(draw(70)), draw(2, 70, 9)]
        attributes = {"activation": "silu", "dilation": 3}
        yield node_case(
            f"CausalConvWithState/{length}", "CausalConvWithState", inputs, attributes, outputs=2, tolerance=CLOSE
        )
    for tokens, transposed in ((1, 0), (2, 1), (75, 0), (33, 1)):
        weights = Const(draw(7, *((50, 37) if transposed else (37, 50)), scale=0.2))
        inputs = [draw(tokens, 37), weights, draw.integers(0, 7, tokens, 3, dtype=np.int64), Const(draw(7, 50))]
        yield node_case(f"GroupedMatMul/{tokens}", "GroupedMatMul", inputs, {"transB": transposed}, tolerance=CLOSE)


def cases():
    yield from attention_cases()
    yield from scaled_attention_cases()
    yield from rotary_cases()
    yield from multi_head_cases()
    yield from projected_cases()
    yield from grouped_cases()
    yield from recurrent_cases()
    yield from stateful_cases()
