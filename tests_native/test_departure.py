"""Finding the first node that departs from ONNX Runtime."""

import numpy as np
import pytest

from onnx_wgsl.ops.registry import operator, operators
from onnx_wgsl.tools.departure import compare_nodes, first_departure
from onnx_wgsl.tools.distance import relative_error
from tests_native.models import model, normal

CHAIN = model(
    """(float[n, 6] x) => (float[n, 6] y) {
        noise = RandomNormalLike(x)
        a = Add(x, noise)
        b = Neg(a)
        parts = SplitToSequence(b)
        c = ConcatFromSequence<axis=0>(parts)
        y = MatMul(c, w)
    }""",
    w=normal(6, 6),
).SerializeToString()
FEEDS = {"x": normal(4, 6)}


def test_every_node_but_the_random_one_is_compared():
    assert [it.output for it in compare_nodes(CHAIN, FEEDS)] == ["a", "b", "parts", "c", "y"]
    assert first_departure(CHAIN, FEEDS) is None


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda x: x * -1.01, "Neg 'b': 'b' is off by 0.01 of its largest value"),
        (lambda x: -x[1:], "Neg 'b': 'b' is float32[3, 6], not float32[4, 6]"),
    ],
)
def test_a_faulty_operator_is_named_and_its_error_goes_no_further(wrong, message, monkeypatch):
    monkeypatch.setitem(operators(), ("", "Neg"), operators()["", "Neg"])  # So that it is restored.
    operator("Neg")(wrong)
    assert str(first_departure(CHAIN, FEEDS)) == message
    assert [it.output for it in compare_nodes(CHAIN, FEEDS) if it.departs] == ["b"]


@pytest.mark.parametrize(
    ("got", "want", "error"),
    [
        ([1, np.nan, -np.inf, 3], [2, np.nan, -np.inf, 4], 0.25),
        ([np.nan, 1], [1, 1.0], np.inf),
        ([1e-9], [0.0], np.inf),
        ([True, False], [True, True], 1),
        ([], [], 0),
        ([1], [1.0], np.inf),
    ],
)
def test_relative_error(got, want, error):
    assert relative_error(np.array(got), np.array(want)) == error


def test_wide_integers_that_round_alike_still_differ():
    assert relative_error(np.array([2**62 + 1]), np.array([2**62])) > 0
