"""A repeated run on plain arrays skips most of the host's work, and must behave as the first one did."""

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl.device.protocol import SHARED_MEMORY
from tests_native.models import model, normal


@pytest.fixture(autouse=True, params=["best", "baseline"])
def with_and_without_shared_memory(request):
    ow.configure(baseline=request.param == "baseline", poison=True)


@pytest.mark.parametrize("size", [1, 7, 100_003])
def test_each_run_gives_new_arrays_from_its_own_inputs(size):
    text = """(uint8[n] x, float[n] z, float[2] unread) => (uint8[n] twice, float[n] sum, float[1] top) {
        twice = Add(x, x)
        wide = Cast<to=1>(x)
        sum = Add(wide, z)
        top = ReduceMax(z)
    }"""
    session, kept = ow.InferenceSession(model(text)), []
    for seed in range(4):
        x, z = np.random.default_rng(seed).integers(0, 256, size, np.uint8), normal(2 * size, seed=seed)
        z = z[::2] if seed % 2 else z[:size]
        results = session.run(None, {"x": x, "z": z, "unread": normal(2)})
        kept.append((results, [x + x, x + z, z.max(keepdims=True)]))
        np.testing.assert_array_equal(session.run(["top", "twice"], {"x": x, "z": z, "unread": normal(2)})[1], x + x)
    for results, expected in kept:
        for got, want in zip(results, expected, strict=True):
            np.testing.assert_array_equal(got, want, strict=True)


def test_outputs_that_are_one_value_do_not_share_memory():
    session = ow.InferenceSession(
        model("(float[3] x) => (float[3] y, float[3] same) { y = Neg(x)\nsame = Identity(y) }")
    )
    for _ in range(2):
        y, same = session.run(None, {"x": normal(3)})
        y += 1
        np.testing.assert_array_equal(same, -normal(3))


def test_a_fault_is_raised_in_the_run_that_has_it_and_in_no_other():
    table = normal(5, 10_000)
    session = ow.InferenceSession(model("(int64[1] i) => (float[1, n] y) { y = Gather(table, i) }", table=table))
    for index in (1, 9, 2, -6, 3):
        if abs(index) < 5:
            np.testing.assert_array_equal(session.run(None, {"i": np.array([index])})[0], table[[index]])
        else:
            with pytest.raises(ow.InputError, match="out of range"):
                session.run(None, {"i": np.array([index])})


def test_feeds_of_another_kind_are_still_checked():
    session = ow.InferenceSession(model("(float[4] x) => (float[4] y) { y = Neg(x) }"))
    for x in (normal(4), normal(4), normal(4).astype(">f4"), normal(4).astype(">f4")):
        np.testing.assert_array_equal(session.run(None, {"x": x})[0], -x)
    for feeds in ({"x": normal(4).astype(np.float64)}, {"x": normal(2, 2)}, {"z": normal(4)}, {}):
        with pytest.raises(ow.InputError):
            session.run(None, feeds)


def test_staging_takes_memory_only_where_the_gpu_has_its_own():
    session, x = ow.InferenceSession(model("(float[n] x) => (float[n] y) { y = Neg(x) }")), normal(1 << 18)
    session.gpu.trim()
    before = session.gpu.memory.held
    for _ in range(3):
        session.run(None, {"x": x})
    buffers = 2 if SHARED_MEMORY in session.gpu.adapter.features else 3
    assert round((session.gpu.memory.held - before) / x.nbytes) == buffers
