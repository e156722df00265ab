"""What fixtures cannot state about attention and recurrent layers: errors, and the work that they take."""

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl import ops
from onnx_wgsl.fixtures.models import make_model, node, tensor_type

HEADS = {"num_heads": 4, "kv_num_heads": 2}


def draw(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def grouped(query, past, last, total, *rest, **attributes):
    inputs = query, None, None, past, past, np.int32([last]), np.int32(total), *rest
    return ops.GroupQueryAttention(*inputs, **HEADS, **attributes)


def first(result):
    return np.asarray(result[0] if isinstance(result, tuple) else result)


@pytest.mark.parametrize("total_is_fed", [False, True])
def test_decoding_into_a_fixed_cache_replays_one_plan_and_matches_the_prompt(total_is_fed):
    tokens, table, cache = draw(1, 12, 64), draw(16, 4), np.zeros((1, 2, 16, 8), np.float32)
    feeds = {"x": tokens[:, :1], "k": cache, "v": cache, "last": np.int32([0])}
    constants = {"table": table}
    (feeds if total_is_fed else constants)["total"] = np.array(16, np.int32)
    inputs = ["x", "", "", "k", "v", "last", "total", "table", "table"]
    layer = node("com.microsoft.GroupQueryAttention", inputs, "y new_k new_v", do_rotary=1, **HEADS)
    declared = {name: tensor_type(value.dtype, value.shape) for name, value in feeds.items()}
    session = ow.InferenceSession(make_model([layer], declared, layer.output, constants))

    answers, plans = [], set()
    for at in range(12):
        feeds |= {"x": tokens[:, at : at + 1], "last": np.int32([at])}
        feeds |= {"total": np.array(at + 1, np.int32)} if total_is_fed else {}
        with ow.watch() as kernels:
            answer, feeds["k"], feeds["v"] = session.run(None, feeds)
        answers.append(answer)
        plans.add(tuple(map(id, kernels)))

    assert len(plans) == 1
    assert [kernel.name for kernel in kernels if kernel.name != "pointwise"] == ["append", "attention"]
    prompt = first(grouped(tokens, cache, 11, 12, table, table, do_rotary=1))
    np.testing.assert_allclose(np.concatenate(answers, 1), prompt, atol=1e-5)


def test_queries_and_keys_are_normalized_before_they_are_rotated():
    x, past, table, weights = draw(1, 5, 8, 8), draw(1, 2, 0, 8), draw(5, 4), draw(2, 8)
    normal = x / np.sqrt((x * x).mean(3, keepdims=True) + 1e-6)
    by_hand = np.concatenate([normal[:, :, :4] * weights[0], normal[:, :, 4:6] * weights[1], x[:, :, 6:]], 2)
    fused = grouped(x.reshape(1, 5, 64), past, 4, 5, table, table, *[None] * 5, *weights, do_rotary=1)
    apart = grouped(by_hand.reshape(1, 5, 64), past, 4, 5, table, table, do_rotary=1)
    np.testing.assert_allclose(first(fused), first(apart), atol=1e-4)


def test_attention_is_one_dispatch_that_binds_no_scores():
    x = draw(1, 512, 16)
    with ow.watch() as kernels:
        first(ops.Attention(x, x, x, q_num_heads=2, kv_num_heads=2))
    assert [kernel.bytes_bound for kernel in kernels] == [4 * x.nbytes]


def test_a_long_sequence_takes_few_dispatches():
    with ow.watch() as kernels:
        first(ops.LSTM(draw(500, 1, 8), draw(2, 256, 8), draw(2, 256, 64), direction="bidirectional"))
    assert len(kernels) <= 8


X, CACHE, TABLE = draw(1, 2, 3, 8), draw(1, 2, 4, 8), draw(3, 4)
TOKEN, STEPS, WEIGHTS = draw(1, 1, 64), draw(5, 1, 4), draw(1, 4, 4)

MISTAKES = {
    "cannot share 2 key heads": lambda: ops.Attention(draw(1, 3, 3, 8), X, X),
    "do not fit together": lambda: ops.Attention(X, draw(1, 2, 3, 4), X),
    "cannot be split into 3 heads": lambda: ops.Attention(TOKEN, TOKEN, TOKEN, q_num_heads=3, kv_num_heads=1),
    "must be given together": lambda: ops.Attention(X, X, X, None, CACHE),
    "outside the 3 rows of cos_cache": lambda: ops.RotaryEmbedding(X, TABLE, TABLE, np.int64([[0, 1, 3]])),
    "does not fit the key-value cache": lambda: grouped(TOKEN, CACHE, 4, 4),
    "or cos_cache": lambda: grouped(TOKEN, CACHE, 3, 4, TABLE, TABLE, do_rotary=1),
    "needs cos_cache": lambda: grouped(TOKEN, CACHE, 3, 4, do_rotary=1),
    "attention_bias is shorter": lambda: grouped(TOKEN, CACHE, 3, 4, None, None, None, draw(1, 1, 1, 3)),
    "query_seqlens is not supported": lambda: grouped(TOKEN, CACHE, 3, 4, *[None] * 9, np.int32([1])),
    "between 0 and 5": lambda: ops.RNN(STEPS, WEIGHTS, WEIGHTS, None, np.int32([6])),
    r"W must have the shape \(1, 12, 4\)": lambda: ops.GRU(STEPS, WEIGHTS, WEIGHTS),
    "no direction 'up'": lambda: ops.RNN(STEPS, WEIGHTS, WEIGHTS, direction="up"),
    "needs decay": lambda: ops.LinearAttention(TOKEN, TOKEN, TOKEN, q_num_heads=1, kv_num_heads=1),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(ow.Error, match=message):
        first(MISTAKES[message]())


@pytest.mark.parametrize("length", [-1, 6, 2**32 + 1])
@pytest.mark.parametrize("outputs", [1, 4])
def test_a_count_of_keys_that_do_not_exist_is_refused(length, outputs):
    q, k = draw(2, 2, 3, 8), draw(2, 2, 5, 8)
    with pytest.raises(ow.InputError, match="nonpad_kv_seqlen must be from 0 to 5"):
        first(ops.Attention(q, k, k, nonpad_kv_seqlen=np.int64([5, length]), outputs=outputs))
