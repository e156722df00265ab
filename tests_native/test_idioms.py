"""What the passes save. The suites `idioms` and `fusion` check that results stay the same."""

from itertools import count

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl.ops import registry
from tests_native.models import model, normal


def kernel_names(proto, **feeds):
    session = ow.InferenceSession(proto)
    session.run(None, feeds)
    with ow.watch() as kernels:
        session.run(None, feeds)
    return [kernel.name for kernel in kernels]


def test_self_attention_as_pytorch_exports_it_takes_two_kernels():
    projections = "".join(
        f"""{it}0 = MatMul(x, {it}_weight) {it}1 = Add({it}_bias, {it}0) {it}2 = Reshape({it}1, heads)
            {it} = Transpose<perm={order}>({it}2) """
        for it, order in {"q": [1, 0, 2], "k": [1, 2, 0], "v": [1, 0, 2]}.items()
    )
    weights = {f"{it}_weight": normal(32, 32, seed=at) for at, it in enumerate("qkv")}
    biases = {f"{it}_bias": normal(32, seed=at) for at, it in enumerate("qkv")}
    proto = model(
        f"""(float[n, 32] x, float[n, n] mask) => (float[n, 2, 16] y) {{
            {projections}
            scaled_q = Mul(q, root) scaled_k = Mul(k, root)
            scores = MatMul(scaled_q, scaled_k) masked = Add(scores, mask) softmax = Softmax(masked)
            blind = IsNaN(softmax) shares = Where(blind, zero, softmax)
            attended = MatMul(shares, v) y = Transpose<perm=[1, 0, 2]>(attended)
        }}""",
        **weights,
        **biases,
        heads=[-1, 2, 16],
        root=np.float32(0.5),
        zero=np.float32([0]),
    )
    assert kernel_names(proto, x=normal(8, 32), mask=normal(8, 8)) == ["product", "attention"]


def test_a_pad_and_a_batch_norm_become_part_of_their_convolution():
    proto = model(
        """(float[1, 4, 9, 9] x) => (float[1, 8, 4, 4] y) {
            padded = Pad(x, pads) sums = Conv<strides=[2, 2]>(padded, w)
            y = BatchNormalization(sums, ones, ones, ones, ones)
        }""",
        pads=[0, 0, 0, 0, 0, 0, 1, 1],
        w=normal(8, 4, 3, 3),
        ones=np.ones(8, np.float32),
    )
    assert kernel_names(proto, x=normal(1, 4, 9, 9)) == ["product"]


@pytest.mark.parametrize(
    ("pads", "axes", "own", "cause"),
    [
        ([1, 1, 1, 1], [2, -1], [0, 0], "Pad"),
        ([1, 1], [3], [0, 0], "Pad"),
        ([1, 1, 1], [2], [0, 0], "Pad"),
        ([1, 1], [2], [-1, 0], "Conv"),
        ([1, 1], [2], [0, 0, 0], "Conv"),
    ],
)
def test_faulty_pads_are_not_hidden_by_joining_them(pads, axes, own, cause):
    graph = f'(float[1, 4, 9] x) => (float[] y) {{ p = Pad(x, pads, "", axes) y = Conv<pads={own}>(p, w) }}'
    with pytest.raises(ow.InputError, match=cause):
        kernel_names(model(graph, pads=pads, axes=axes, w=normal(8, 4, 3)), x=normal(1, 4, 9))


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("p = Pad(x, pads) y = Conv<pads=3>(p, w)", "Conv 'y': the attribute pads must be of type ints"),
        ('p = Conv(x, w) y = BatchNormalization<epsilon="tiny">(p, c, c, c, c)', "epsilon must be of type float"),
        ("p = Sigmoid<slope=2>(x) y = Mul(x, p)", "Sigmoid 'p': there is no attribute 'slope'"),
        ("p = Pad() y = Conv(p, w)", "Pad 'p': the input data is missing"),
        ("p = Sigmoid(x, c) y = Mul(x, p)", "Sigmoid 'p': it takes at most 1 inputs, not 2"),
    ],
)
def test_a_faulty_node_is_refused_though_it_would_be_rewritten(nodes, cause):
    constants = {"pads": [0, 0, 1, 0, 0, 1], "w": normal(8, 4, 3), "c": np.ones(8, np.float32)}
    with pytest.raises(ow.Error, match=cause):
        ow.InferenceSession(model(f"(float[1, 4, 9] x) => (float[] y) {{ {nodes} }}", **constants))


def test_a_pad_that_crops_stays_before_its_convolution():
    x, w = normal(1, 1, 9), normal(1, 1, 3)
    graph = "(float[1, 1, 9] x) => (float[1, 1, 8] y) { p = Pad(x, pads) y = Conv<pads=[2, 0]>(p, w) }"
    (y,) = ow.InferenceSession(model(graph, pads=[0, 0, -2, 0, 0, 1], w=w)).run(None, {"x": x})
    np.testing.assert_allclose(y[0, 0], np.correlate(np.pad(x[0, 0, 2:], (2, 1)), w[0, 0]), atol=1e-6)


def test_a_small_step_waits_for_its_reader_and_fuses_with_it():
    proto = model(
        """(float[6] gain, float[n] x) => (float[m, 6] y) {
            factor = Add(gain, one)
            found = NonZero(x) column = Transpose(found) places = Cast<to=1>(column)
            y = Mul(places, factor)
        }""",
        one=np.float32(1),
    )
    session = ow.InferenceSession(proto)
    with ow.watch() as kernels:
        (y,) = session.run(None, {"gain": normal(6), "x": np.float32([0, 1, 0, 1])})
    np.testing.assert_allclose(y, [[1], [3]] * (normal(6) + 1), rtol=1e-6)
    assert [kernel.nodes for kernel in kernels if "Add 'factor'" in kernel.nodes] == []


def test_exported_atan2_is_right_on_the_x_axis_too():
    proto = model(
        """(float[5, 1] y, float[5] x) => (float[5, 5] phase) {
            slope = Div(y, x) angle = Atan(slope)
            above = Greater(y, zero) left = Less(x, zero)
            more = Add(angle, pi) less = Sub(angle, pi)
            turned = Where(above, more, less) phase = Where(left, turned, angle)
        }""",
        zero=np.float32(0),
        pi=np.float32(np.pi),
    )
    x = np.float32([-2, -0.5, 0, 1, 3])
    (phase,) = ow.InferenceSession(proto).run(None, {"y": x[:, None], "x": x})
    np.testing.assert_allclose(phase, np.arctan2(x[:, None], x), atol=1e-6)


def test_equal_nodes_are_not_merged_if_their_operator_runs_anew_each_time(monkeypatch):
    monkeypatch.setattr(registry, "_operators", dict(registry.operators()))
    tickets = count(1)

    @ow.operator()
    async def AddTicket(x):  # noqa: N802
        return x + next(tickets)

    proto = model("(float[1] x) => (float[1] a, float[1] b) { a = AddTicket(x) b = AddTicket(x) }")
    a, b = ow.InferenceSession(proto).run(None, {"x": np.float32([0])})
    assert {a.item(), b.item()} == {1, 2}
