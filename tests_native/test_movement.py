"""What the operators that move data say about bad arguments, and how much work they record."""

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl import ops

ROWS = np.arange(12, dtype=np.float32).reshape(3, 4)
IMAGE = np.ones((1, 4, 6, 6), np.float32)
CACHE, UPDATE = np.ones((1, 4, 2), np.float32), np.ones((1, 2, 2), np.float32)

REFUSALS = {
    "out of range for size 3": lambda: ops.Gather(ROWS, np.int64([0, 3])),
    "index is out of range for size 4": lambda: ops.Gather(ROWS, np.int64([0, 2**32]), axis=1),
    "out of range for size 3 x 4": lambda: ops.GatherND(ROWS, np.int64([[0, -5]])),
    "do not fit shape .* beside axis 0": lambda: ops.GatherElements(ROWS, np.zeros((1, 5), np.int64)),
    "ScatterND.*out of range": lambda: ops.ScatterND(ROWS, np.int64([[3]]), ROWS[:1]),
    "updates must have the shape": lambda: ops.ScatterND(ROWS, np.int64([[1]]), ROWS),
    "reduction cannot be 'sum'": lambda: ops.ScatterND(ROWS, np.int64([[1]]), ROWS[:1], reduction="sum"),
    "write index is out of range": lambda: ops.TensorScatter(CACHE, UPDATE, np.int64([3])),
    "ReverseSequence.*out of range": lambda: ops.ReverseSequence(ROWS, np.int64([1, 2, 3, 4])),
    "do not add up": lambda: ops.Split(ROWS, np.int64([1, 1])),
    "not all of size 1": lambda: ops.Squeeze(ROWS, np.int64([0])),
    "crop more than there is": lambda: ops.Pad(ROWS, np.int64([-2, 0, -2, 0])),
    "cannot be joined": lambda: ops.Concat(ROWS, ROWS.T, axis=0),
    "exactly one of scales and sizes": lambda: ops.Resize(IMAGE),
    "scales must be positive": lambda: ops.Resize(ROWS, None, np.float32([1, np.nan])),
    "does not fit the input": lambda: ops.GridSample(IMAGE, np.zeros((1, 2, 2, 3), np.float32)),
    "batch index is out of range": lambda: ops.RoiAlign(IMAGE, ROWS[:1], np.int64([-1])),
    "takes more than 50,000 samples": lambda: ops.RoiAlign(IMAGE, np.float32([[0, 0, 1e9, 1e9]]), np.int64([0])),
    "the input has 4 channels, the weights 1": lambda: ops.ConvTranspose(IMAGE, IMAGE),
    "leave nothing of an axis": lambda: ops.ConvTranspose(IMAGE, np.ones((4, 1, 1, 1), np.float32), pads=[4] * 4),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusal_names_its_cause(message):
    with pytest.raises(ow.InputError, match=message):
        REFUSALS[message]().numpy()


def test_seven_parts_join_in_one_dispatch():
    parts = [ROWS + at for at in range(7)]
    with ow.watch() as kernels:
        joined = ops.Concat(*parts, axis=1).numpy()
    np.testing.assert_array_equal(joined, np.concatenate(parts, 1))
    assert len(kernels) == 1


def test_the_index_of_a_nan_is_found():
    y, indices = ops.MaxPool(
        np.float32([[[1, np.nan, -0.0, 0, -np.inf, -np.inf]]]), kernel_shape=[2], strides=[2], outputs=2
    )
    np.testing.assert_array_equal(y.numpy(), [[[np.nan, 0, -np.inf]]])
    np.testing.assert_array_equal(indices.numpy(), [[[1, 2, 4]]])


def test_empty_tensors_keep_their_shapes():
    none = IMAGE[:0]
    assert ops.AveragePool(none, kernel_shape=[3, 3]).numpy().shape == (0, 4, 4, 4)
    assert ops.Resize(none, None, np.float32([1, 1, 2, 2]), mode="linear").numpy().shape == (0, 4, 12, 12)
    assert ops.ConvTranspose(none, np.ones((4, 3, 2, 2), np.float32), strides=[2, 2]).numpy().shape == (0, 3, 12, 12)
    assert ops.RoiAlign(IMAGE, ROWS[:0], np.int64([])).numpy().shape == (0, 4, 1, 1)
    assert ops.GridSample(IMAGE, np.zeros((1, 0, 2, 2), np.float32)).numpy().shape == (1, 4, 0, 2)
    assert ops.LRN(none, size=3).numpy().shape == none.shape
    assert ops.Pad(none, np.int64([0, 0, 1, 1] * 2), mode="edge").numpy().shape == (0, 4, 8, 8)
    assert ops.Tile(ROWS, np.int64([0, 2])).numpy().shape == (0, 8)
    np.testing.assert_array_equal(ops.ScatterND(ROWS, np.zeros((0, 1), np.int64), ROWS[:0]).numpy(), ROWS)
