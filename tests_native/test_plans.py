"""What recording and replaying promise: few kernels, no repeated work, and little memory."""

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl.fixtures.reference import default_reference
from tests_native.models import model, normal

RESIDUAL = """(float[n, 64, h, w] x) => (float[n, 64, h, w] y) {
    a = Conv<pads=[1, 1, 1, 1]>(x, w1, bias)
    b = Relu(a)
    c = Conv<pads=[1, 1, 1, 1]>(b, w2, bias)
    d = Add(c, b)
    y = Relu(d)
}"""


@pytest.fixture
def residual():
    return model(RESIDUAL, w1=normal(64, 64, 3, 3) / 24, w2=normal(64, 64, 3, 3, seed=1) / 24, bias=normal(64))


def kernels_of(session, **feeds):
    with ow.watch() as kernels:
        session.run(None, feeds)
    return kernels


def test_bias_residual_and_activation_join_the_convolution_and_the_chain_stays_channels_last(residual):
    ow.configure(schedule="software")
    session = ow.InferenceSession(residual)
    session.run(None, {"x": normal(1, 64, 16, 16)})
    into_channels_last, first, second = kernels_of(session, x=normal(1, 64, 16, 16))
    assert first.nodes == ("Conv 'a'", "Relu 'b'")
    assert second.nodes == ("Conv 'c'", "Add 'd'", "Relu 'y'", "Export 'y'")
    assert into_channels_last.name != "product"


@pytest.mark.parametrize("schedule", ["hardware", "software"])
def test_concat_and_depth_to_space_are_done_by_the_convolutions_before_them(schedule):
    ow.configure(schedule=schedule)
    text = """(float[1, 64, 64, 8] image) => (float[1, 3, 128, 128] y) {
        x = Transpose<perm=[0, 3, 1, 2]>(image)
        a = Conv<pads=[1, 1, 1, 1]>(x, wide)
        b = Conv(x, narrow)
        c = Concat<axis=1>(a, b)
        d = Conv<pads=[1, 1, 1, 1]>(c, last)
        e = DepthToSpace<blocksize=2, mode="CRD">(d)
        y = Sigmoid(e)
    }"""
    session = ow.InferenceSession(
        model(text, wide=normal(8, 8, 3, 3), narrow=normal(4, 8, 1, 1), last=normal(12, 12, 3, 3))
    )
    session.run(None, {"image": normal(1, 64, 64, 8)})
    assert [kernel.name for kernel in kernels_of(session, image=normal(1, 64, 64, 8))] == ["product"] * 3


@pytest.mark.parametrize("schedule", ["hardware", "software"])
def test_another_batch_and_size_repack_no_weights_and_compile_nothing(residual, schedule):
    ow.configure(schedule=schedule)
    session = ow.InferenceSession(residual)
    session.run(None, {"x": normal(2, 64, 48, 48)})
    compiled, x = len(session.gpu.pipelines), normal(3, 64, 40, 56)
    assert kernels_of(session, x=x) == kernels_of(session, x=x)  # so the first had no kernels of its own
    assert len(session.gpu.pipelines) == compiled


def test_quantized_patterns_become_integer_kernels():
    rng = np.random.default_rng(0)
    text = """(uint8[1, 8, 9, 9] x) => (uint8[1, 8, 4, 4] y) {
        xf = DequantizeLinear(x, s, z)
        wf = DequantizeLinear<axis=0>(w, ws, wz)
        bf = DequantizeLinear<axis=0>(b, bs)
        c = Conv(xf, wf, bf)
        r = Clip(c, low, high)
        q = QuantizeLinear(r, s, z)
        qf = DequantizeLinear(q, s, z)
        p = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(qf)
        y = QuantizeLinear(p, s, z)
    }"""
    scale, scales = np.float32(1 / 16), np.float32(2.0 ** -rng.integers(7, 10, 8))  # powers of two keep floats exact
    weights = {
        "w": rng.integers(-99, 99, (8, 8, 2, 2), np.int8),
        "wz": np.zeros(8, np.int8),
        "b": rng.integers(-999, 999, 8, np.int32),
    }
    proto = model(
        text, s=scale, z=np.uint8(100), ws=scales, bs=scale * scales, low=np.float32(-1), high=np.float32(6), **weights
    )
    x = rng.integers(60, 140, (1, 8, 9, 9), np.uint8)
    session = ow.InferenceSession(proto)
    np.testing.assert_array_equal(session.run(None, {"x": x})[0], default_reference(proto, {"x": x})[0])
    nodes = [node.split()[0] for kernel in kernels_of(session, x=x) for node in kernel.nodes]
    assert "QLinearConv" in nodes
    assert not {"Conv", "QuantizeLinear", "DequantizeLinear"} & set(nodes)


def test_a_channel_shuffle_keeps_channels_last():
    image = normal(2, 5, 7, 12)
    grouped = ow.Tensor(image).transpose((0, 3, 1, 2)).reshape((2, 3, 4, 5, 7))
    shuffled = grouped.transpose((0, 2, 1, 3, 4)).reshape((2, 12, 5, 7))
    assert shuffled.transpose((0, 2, 3, 1)).layout.contiguous
    np.testing.assert_array_equal(
        shuffled.numpy(), image[..., np.arange(12).reshape(3, 4).T.ravel()].transpose(0, 3, 1, 2)
    )


def test_intermediates_share_buffers():
    layers = "\n".join(f"t{at + 1} = MatMul(t{at}, w)" for at in range(20))
    session = ow.InferenceSession(
        model(f"(float[4096, 16] t0) => (float[4096, 16] t20) {{ {layers} }}", w=np.eye(16, dtype="f"))
    )
    x = normal(4096, 16)
    session.gpu.pool.trim()
    before = session.gpu.pool.held
    np.testing.assert_array_equal(session.run(None, {"t0": x})[0], x)
    assert session.gpu.pool.held - before < 5.5 * x.nbytes  # the input, two in turn, the output, and its way back


def test_shape_arithmetic_stays_on_the_host():
    text = """(float[n, m] x) => (float[k] y) {
        shape = Shape(x)
        size = ReduceProd(shape)
        y = Reshape(x, size)
    }"""
    assert kernels_of(ow.InferenceSession(model(text)), x=normal(3, 5)) == []


CACHE = """(float[1, 1, 16] x, float[1, 1, 8, 16] keys, float[1, 1, 8, 16] values, int32[1] last)
    => (float[1, 1, 16] y, float[1, 1, 8, 16] new_keys, float[1, 1, 8, 16] new_values) {
    y, new_keys, new_values =
        com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(x, x, x, keys, values, last, capacity)
}"""


def test_a_donated_cache_is_updated_without_a_copy():
    session = ow.InferenceSession(model(CACHE, capacity=np.int32(8)))
    rows = normal(1, 8, 16)
    keys, values = (ow.Tensor(np.zeros((1, 1, 8, 16), np.float32)) for _ in range(2))
    for at in range(8):
        feeds = {"x": rows[:, [at]], "keys": keys, "values": values, "last": [at]}
        with ow.watch() as kernels:
            _, keys, values = session.run(None, feeds, on_gpu=True, donate=["keys", "values"])
        assert "pointwise" not in [kernel.name for kernel in kernels]
    np.testing.assert_array_equal(keys.numpy()[0], rows)
    with pytest.raises(ow.InputError, match="donated"):
        feeds["keys"].numpy()


def test_a_cache_that_is_not_donated_stays_as_it_was():
    cache = ow.Tensor(normal(1, 1, 8, 16))
    feeds = {"x": normal(1, 1, 16, seed=1), "keys": cache, "values": cache, "last": [3]}
    ow.InferenceSession(model(CACHE, capacity=np.int32(8))).run(None, feeds)
    np.testing.assert_array_equal(cache.numpy(), normal(1, 1, 8, 16))
