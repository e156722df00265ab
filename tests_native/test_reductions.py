"""What reductions, normalizations, searches and transforms refuse, and how many kernels the commonest take."""

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl import watch
from onnx_wgsl.fixtures.models import make_model, node, tensor_type


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes", "message"),
    [
        ("ReduceSum", [ones(2, 3), np.int64([1, -1])], {}, "name an axis twice"),
        ("ArgMax", [ones(0, 3)], {}, "no element to choose"),
        ("Softmax", [ones(2, 3)], {"axis": 2}, "axis 2 is out of range"),
        ("LayerNormalization", [ones(2, 3), ones(4)], {}, "do not broadcast"),
        ("InstanceNormalization", [ones(1, 3, 5), ones(2), ones(3)], {}, "3 channels do not fit"),
        ("GroupNormalization", [ones(1, 6, 5), ones(6), ones(6)], {"num_groups": 4}, "do not divide into 4 groups"),
        ("LpNormalization", [ones(2, 3)], {"p": 3}, "p must be 1 or 2"),
        ("NegativeLogLikelihoodLoss", [ones(2, 3), np.int64([0])], {}, "labels of shape"),
        ("CumSum", [ones(2, 3), np.int64([0, 1])], {}, "axis must be a single value"),
        ("TopK", [ones(2, 3), np.int64([4])], {}, "K is 4"),
        ("NonMaxSuppression", [ones(1, 5, 4), ones(1, 2, 6)], {}, "must be .images, n, 4."),
        ("Det", [ones(2, 3)], {}, "square matrices"),
        ("DFT", [ones(1, 8, 3)], {}, "must end in 1 for real or 2"),
        ("STFT", [ones(1, 8, 1), np.int64(2), ones(9)], {}, "longer than the signal"),
        ("Einsum", [ones(2, 3)], {"equation": "i.j"}, "malformed"),
        ("Einsum", [ones(2, 3)], {"equation": "ijk"}, "does not fit inputs of ranks"),
        ("Einsum", [ones(2, 3)], {"equation": "ij->k"}, "has a new one"),
        ("Einsum", [ones(2, 3)], {"equation": "ii"}, "a diagonal"),
        ("Einsum", [ones(2, 3), ones(4, 2)], {"equation": "ij,jk"}, "sizes 3 and 4"),
    ],
)
def test_a_refusal_names_its_cause(operator, inputs, attributes, message):
    with pytest.raises(ow.InputError, match=message):
        getattr(ow.ops, operator)(*inputs, **attributes)


def test_a_label_beyond_the_classes_is_an_error():
    with pytest.raises(ow.InputError, match="range"):
        ow.ops.SoftmaxCrossEntropyLoss(ones(2, 3), ow.Tensor(np.int64([0, 3]))).numpy()


def test_a_skip_normalization_and_its_sum_are_one_kernel():
    names = ["x", "skip", "gamma", "beta", "bias"]
    nodes = [node("com.microsoft.SkipLayerNormalization", names, ["y", "", "", "sum"])]
    feeds = {"x": ones(1, 1, 2048), "skip": ones(1, 1, 2048)} | dict.fromkeys(names[2:], ones(2048))
    model = make_model(nodes, {name: tensor_type(x.dtype, x.shape) for name, x in feeds.items()}, ["y", "sum"])
    with watch() as kernels:
        _, total = ow.InferenceSession(model).run(None, feeds)
    assert [kernel.name for kernel in kernels] == ["rows"]
    assert (total == 3).all()
