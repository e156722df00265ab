import numpy as np

import onnx_wgsl as ow
from onnx_wgsl.printing import tensor_with_values
from tests_native.models import model


def test_repr_runs_nothing_and_a_notebook_shows_values():
    tensor = ow.Tensor(np.float32([[1, 2]])) * 2
    with ow.watch() as kernels:
        assert repr(tensor) == "Tensor(shape=(1, 2), dtype=float32)"
    assert not kernels
    assert tensor_with_values(tensor) == f"{tensor!r}\n[[2. 4.]]"


def test_long_tensors_are_abridged_and_large_ones_stay_on_the_gpu():
    assert tensor_with_values(ow.Tensor(np.arange(500))).endswith("[  0   1   2 ... 497 498 499]")
    large = ow.Tensor(np.float32(1)).broadcast_to([1 << 15, 1 << 15])
    assert tensor_with_values(large) == repr(large)


def test_a_fault_is_shown_and_not_raised():
    faulty = ow.ops.Gather(np.float32([1, 2]), ow.ops.Abs(np.int32([7])))
    assert "cannot be read" in tensor_with_values(faulty)


def test_a_session_shows_its_inputs_and_outputs_as_text():
    proto = model("(float[n, ?, 3] x) => (float[n, ?, 3] y) { y = Relu(x) }")
    proto.graph.output[0].name = proto.graph.node[0].output[0] = "<y>"
    with ow.InferenceSession(proto) as session:
        assert repr(session) == "<InferenceSession (x: float32[n, ?, 3]) -> (<y>: float32[n, ?, 3])>"
    assert "&lt;y&gt;" in session._repr_html_()
