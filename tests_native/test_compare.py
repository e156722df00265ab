"""The judge must fail what is wrong, or every other test means nothing."""

import asyncio

import ml_dtypes
import numpy as np
import onnx
import pytest

from onnx_wgsl.fixtures import BITWISE, EXACT, Draft, Result, Tolerance, Value, compare, run_case
from onnx_wgsl.fixtures.build import Const, Example, Typed, graph_case, node, node_case

f32, i64 = np.float32, np.int64
LOOSE = Tolerance(0.5, 0.25)


@pytest.mark.parametrize(
    ("got", "want", "tolerance"),
    [
        (f32([5.5]), f32([4]), LOOSE),
        (f32([np.nan, np.inf]), f32([-np.nan, np.inf]), EXACT),
        (f32([-0.0]), f32([0.0]), EXACT),
        (np.int8([-1]), np.int8([0]), Tolerance(1)),
        ([f32([1])], [f32([1])], EXACT),
        (None, None, EXACT),
    ],
)
def test_accepts(got: Value, want: Value, tolerance: Tolerance) -> None:
    assert compare("y", got, want, tolerance) is None


@pytest.mark.parametrize(
    ("got", "want", "tolerance", "message"),
    [
        (f32([5.6]), f32([4]), LOOSE, "y[0]: got 5.6, want 4.0"),
        (f32([np.nan]), f32([1]), LOOSE, "got nan, want 1.0"),
        (f32([1]), f32([np.nan]), LOOSE, "got 1.0, want nan"),
        (f32([3e38]), f32([np.inf]), LOOSE, "want inf"),
        (f32([-np.inf]), f32([np.inf]), LOOSE, "got -inf"),
        (f32([0]), f32([1e-45]), EXACT, "want 1e-45"),
        (f32([-0.0]), f32([0.0]), BITWISE, "got -0.0, want 0.0"),
        (i64([2**62 + 1]), i64([2**62]), EXACT, "largest error 1"),
        (np.int8([127]), np.int8([-128]), Tolerance(1), "largest error 255"),
        (np.array(True), np.array(False), EXACT, "y[]: got True, want False"),
        (f32([1]), np.float16([1]), LOOSE, "got float32[1], want float16[1]"),
        (f32([[1]]), f32([1]), LOOSE, "got float32[1, 1], want float32[1]"),
        ([f32([1]), f32([2])], [f32([1]), f32([3])], EXACT, "y[1][0]: got 2.0"),
        ([], [f32([1])], EXACT, "got a sequence of 0, want a sequence of 1"),
        (None, f32([]), EXACT, "got no value"),
    ],
)
def test_rejects(got: Value, want: Value, tolerance: Tolerance, message: str) -> None:
    mismatch = compare("y", got, want, tolerance)
    assert mismatch and message in mismatch.message


def test_mismatch_names_the_first_place_and_the_largest_error() -> None:
    mismatch = compare("y", f32([[0, 0], [1, 7]]), f32([[0, 0], [0, 0]]), EXACT)
    assert mismatch and mismatch.message == "y[1, 0]: got 1.0, want 0.0; 2 of 4 elements differ, largest error 7"


def run(draft: Draft) -> Result:
    return asyncio.run(run_case(draft.resolve()))


def test_a_wrong_later_run_fails_the_case() -> None:
    right, wrong = Example({"x": f32([1])}), Example({"x": f32([1, -1])}, {"y": f32([1, -1])})
    result = run(graph_case("relu", [node("Relu", "x", "y")], right, wrong))
    assert result.status == "failed"
    assert "run 2" in result.message
    assert "@compute" in result.shaders[0]


def test_a_case_without_a_reference_is_unchecked() -> None:
    def refuse(*_: object) -> list[Value]:
        raise NotImplementedError("not today")

    result = run(node_case("relu", "Relu", [f32([1])], reference=refuse))
    assert result.status == "unchecked"
    assert "not today" in result.message


def test_an_operator_that_the_runtime_lacks_fails() -> None:
    result = run(node_case("unknown", "org.example.Frobnicate", [f32([1])], expected=f32([1])))
    assert result.status == "failed"
    assert "Frobnicate" in result.message


def test_builder_makes_initializers_and_calls_the_expected_function() -> None:
    case = node_case("clip", "Clip", [f32([1, 5]), None, Const(f32(2))], expected=np.clip, opset=13).resolve()
    model = onnx.load_from_string(case.model)
    assert list(model.graph.node[0].input) == ["x0", "", "x2"]
    assert [tensor.name for tensor in model.graph.initializer] == ["x2"]
    assert model.opset_import[0].version == 13
    assert case.runs[0].expected["y0"].value.tolist() == [1, 2]


def test_builder_leaves_only_numpy_types() -> None:
    (only,) = node_case("identity", "Identity", [np.array([-8, 7], ml_dtypes.int4)]).resolve().runs
    assert only.feeds["x0"].dtype == only.expected["y0"].value.dtype == np.int8


def test_builder_takes_sequences_and_optionals() -> None:
    optional = onnx.helper.make_optional_type_proto(onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, None))
    (absent,) = node_case("has", "OptionalHasElement", [Typed(None, optional)]).resolve().runs
    (length,) = node_case("length", "SequenceLength", [[f32([1]), f32([2, 3])]]).resolve().runs
    assert absent.feeds == {"x0": None}
    assert not absent.expected["y0"].value
    assert length.expected["y0"].value == 2
