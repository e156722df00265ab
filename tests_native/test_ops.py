"""`ops` and `Tensor`."""

import numpy as np
import pytest

import onnx_wgsl as ow
from tests_native.models import model, normal


def test_results_stay_on_the_gpu_and_feed_the_next_operator():
    x, w = normal(1, 3, 6, 6), normal(4, 3, 1, 1)
    y = ow.ops.DepthToSpace(ow.ops.Conv(x, w, strides=[2, 2]), blocksize=2, mode="CRD")
    assert (type(y), y.shape, y.dtype) == (ow.Tensor, (1, 1, 6, 6), np.float32)
    expected = np.einsum("chw,oc->ohw", x[0, :, ::2, ::2], w[:, :, 0, 0]).reshape(2, 2, 3, 3).transpose(2, 0, 3, 1)
    np.testing.assert_allclose(np.asarray(y), expected.reshape(1, 1, 6, 6), atol=1e-5)


def test_python_numbers_take_the_type_of_their_siblings():
    assert ow.ops.Add(np.uint8([1, 2]), 3).numpy().tolist() == [4, 5]
    assert ow.ops.Clip(np.float16([1, 5]), max=2).numpy().tolist() == [1, 2]
    assert ow.ops.Reshape(normal(6), [2, -1]).shape == (2, 3)
    with pytest.raises(ow.InputError, match="cannot be held exactly in int32"):
        ow.ops.Add(np.int32([1]), 0.5)


def test_several_outputs_come_as_a_tuple():
    assert [part.shape for part in ow.ops.Split(normal(5), [2, 3])] == [(2,), (3,)]
    _, indices = ow.ops.MaxPool(np.float32([[[1, 3, 2, 0]]]), kernel_shape=[2], strides=[2], outputs=2)
    assert indices.numpy().tolist() == [[[1, 2]]]


@pytest.mark.parametrize("size", [8, 100_000])
def test_a_result_does_not_follow_later_changes_to_the_input(size):
    x = np.ones((2, size), np.float32)
    transposed, own = ow.ops.Transpose(x), ow.Tensor(x)
    x[:] = 7
    assert transposed.numpy().max() == own.numpy().max() == 1


def test_tensors_do_arithmetic_and_indexing():
    x = normal(4, 6)
    t = ow.Tensor(x)
    np.testing.assert_allclose((2 * t[1:, ::-2] - t[0, :3] / 4).numpy(), 2 * x[1:, ::-2] - x[0, :3] / 4, atol=1e-6)


def test_numpy_integers_index_and_lists_are_refused():
    x = normal(4, 6)
    np.testing.assert_array_equal(ow.Tensor(x)[np.int64(2), np.int32(-1)].numpy(), x[2, -1], strict=True)
    with pytest.raises(ow.InputError, match="not a list"):
        ow.Tensor(x)[[1, 2]]


def test_an_integer_tensor_refuses_a_number_that_it_cannot_hold():
    with pytest.raises(ow.InputError, match=r"int32 cannot hold 0\.5"):
        ow.Tensor(np.int32([4])) * 0.5


def test_arithmetic_does_not_follow_later_changes_to_an_array():
    x = np.ones(100_000, np.float32)
    total = ow.Tensor(x) + x
    x[:] = 7
    assert total.numpy().max() == 2


def test_types_that_numpy_lacks_are_widened():
    t = ow.Tensor([-8, 7, 3], "int4")
    assert (t.dtype, t.nbytes) == ("int4", 2)
    np.testing.assert_array_equal(t.numpy(), np.int8([-8, 7, 3]), strict=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ow.ops.Conv(normal(1, 3, 5, 5), normal(2, 4, 1, 1)), "the input has 3 channels, the weights 4"),
        (lambda: ow.ops.Conv(normal(1, 3, 5, 5), normal(2, 3, 1, 1), stride=2), "no attribute 'stride'"),
        (lambda: ow.ops.Conv(normal(1, 3, 5, 5)), "the input W is missing"),
        (lambda: ow.ops.Add(normal(2), np.zeros(2)), "A is float32 and B is float64"),
        (lambda: ow.ops.MatMul(normal(2, 3), normal(4, 2)), "inner sizes"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ow.InputError, match=message):
        call()


def test_a_faulty_shader_is_an_exception_and_the_device_lives_on():
    @ow.operator(domain="my")
    def Broken(x):  # noqa: N802
        return ow.kernels.pointwise("no_such_function({0})", x)

    with pytest.raises(ow.DeviceError, match="no_such_function"):
        ow.InferenceSession(model("(float[2] x) => (float[2] y) { y = my.Broken(x) }")).run(None, {"x": normal(2)})
    assert ow.ops.Neg(np.float32([1])).numpy() == -1


def test_an_adapter_is_chosen_by_name():
    best = ow.adapters()[0]
    ow.configure(adapter=best.name[:8].upper())
    assert ow.gpu().adapter.name == best.name
    ow.configure(adapter="no such adapter")
    with pytest.raises(ow.DeviceError, match="This machine has: "):
        ow.gpu()


def test_a_long_chain_of_slight_calls_keeps_its_order():
    x, step = ow.Tensor(np.int32([1, 2, 3])), ow.Tensor(np.int32(3))
    want = np.int32([1, 2, 3])
    for turn in range(70):
        x = ow.ops.Mul(x, step) if turn % 9 else ow.ops.Add(x, np.int32([turn]))
        want = want * np.int32(3) if turn % 9 else want + np.int32(turn)
    np.testing.assert_array_equal(x.numpy(), want)


def test_attributes_that_differ_only_in_the_sign_of_zero_are_told_apart():
    x = np.float32([-1])
    assert [np.signbit(ow.ops.LeakyRelu(x, alpha=alpha).numpy()[0]) for alpha in (0.0, -0.0)] == [True, False]
