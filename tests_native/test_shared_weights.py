"""The one thing that a case cannot express: a single `Tensor` of weights that several objects use."""

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl.fixtures.convolution import conv
from onnx_wgsl.fixtures.models import make_model, node, tensor_type


@pytest.mark.parametrize("schedule", ["hardware", "software"])
def test_sessions_and_operators_share_one_tensor(schedule: str) -> None:
    ow.configure(schedule=schedule, poison=True)
    rng = np.random.default_rng(0)
    w = rng.integers(-4, 5, (6, 3, 3, 3)).astype(np.float32)  # Whole numbers, whose sums are exact in any order.
    shared = ow.Tensor(w)
    inputs = dict.fromkeys("xw", tensor_type(w.dtype))
    sessions = {
        group: ow.InferenceSession(make_model([node("Conv", "x w", "y", group=group)], inputs, ["y"]))
        for group in (1, 2)
    }
    for group in (1, 2, 1):
        x = rng.integers(-4, 5, (2, 3 * group, 7, 6)).astype(np.float32)
        want = conv(x, w, group=group)
        np.testing.assert_array_equal(sessions[group].run(None, {"x": x, "w": shared})[0], want)
        np.testing.assert_array_equal(ow.ops.Conv(x, shared, group=group).numpy(), want)
    sessions[2].close()
    np.testing.assert_array_equal(sessions[1].run(None, {"x": x, "w": shared})[0], want)
    np.testing.assert_array_equal(shared.numpy(), w)
