"""The random operators. They are seeded, so the statistical bounds hold in every run or in none."""

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl import watch
from onnx_wgsl.fixtures.models import make_model, node, tensor_type

COUNT = 200_000


def noisy_session(**attributes):
    nodes = [
        node("Relu", "x", "t"),
        node("RandomNormal", [], "noise", shape=[99], **attributes),
        node("Add", "t noise", "y"),
    ]
    session = ow.InferenceSession(
        make_model(nodes, {"x": tensor_type(np.dtype("float32"), [99])}, ["y"]).SerializeToString()
    )
    return lambda: session.run(None, {"x": np.zeros(99, np.float32)})[0]


def test_each_run_is_fresh_and_a_seed_repeats_the_series():
    first, second = noisy_session(seed=7.0), noisy_session(seed=7.0)
    runs = [first() for _ in range(3)]
    np.testing.assert_array_equal(runs, [second() for _ in range(3)])
    assert len(np.unique(runs)) == 3 * 99


def test_sessions_without_a_seed_differ():
    assert not np.array_equal(noisy_session()(), noisy_session()())


def test_draws_fuse_with_their_neighbours():
    run = noisy_session()
    with watch() as kernels:
        run()
    assert len(kernels) == 1


def test_a_call_repeats_only_with_a_seed():
    def draw(**seed):
        return ow.ops.RandomUniform(shape=[9], **seed).numpy()

    np.testing.assert_array_equal(draw(seed=1.0), draw(seed=1.0))
    assert len(np.unique([draw(seed=1.0), draw(seed=2.0), draw(), draw()])) > 3 * 9


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_distributions(dtype):
    like = np.zeros(COUNT, dtype)
    even = ow.ops.RandomUniformLike(like, low=-1.0, high=3.0, seed=1.0).numpy()
    bell = ow.ops.RandomNormalLike(like, mean=1.0, scale=2.0, seed=1.0).numpy()
    assert even.dtype == bell.dtype == dtype
    np.testing.assert_allclose([np.mean(even <= it) for it in (-1.001, 0, 1, 2, 3)], [0, 0.25, 0.5, 0.75, 1], atol=4e-3)
    np.testing.assert_allclose([np.mean(bell <= it) for it in (-3, -1, 1, 3)], [0.0228, 0.1587, 0.5, 0.8413], atol=4e-3)
    assert abs(np.corrcoef(bell[1:], bell[:-1])[0, 1]) < 0.01


def test_bernoulli():
    chances = np.float32([0, 0.1, 0.7, 1])
    means = ow.ops.Bernoulli(np.tile(chances, (COUNT, 1)), dtype=np.int64, seed=1.0).numpy().mean(0)
    np.testing.assert_allclose(means, chances, atol=4e-3)
    assert (means[0], means[3]) == (0, 1)


def test_multinomial():
    chances = np.float32([[0, 0.2, 0, 0.8, 0], [0.1, 0.2, 0.3, 0.15, 0.25]])
    with np.errstate(divide="ignore"):
        logits = np.log(chances) + 200
    drawn = ow.ops.Multinomial(logits, sample_size=COUNT, seed=1.0).numpy()
    shares = np.array([np.bincount(row, minlength=5) for row in drawn]) / COUNT
    np.testing.assert_allclose(shares, chances, atol=4e-3)
    assert not shares[chances == 0].any()


def test_dropout_in_training():
    x = np.arange(COUNT, dtype=np.float32)
    y, mask = map(np.asarray, ow.ops.Dropout(x, np.float32(0.75), True, seed=1, outputs=2))
    np.testing.assert_array_equal(y, 4 * x * mask)
    assert mask.mean() == pytest.approx(0.25, abs=4e-3)
