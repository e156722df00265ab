"""Reading fixture files: every feature of the formats, files from Windows, and malformed ones."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import suites
from onnx_wgsl.fixtures import EXACT, Case, FixtureError, Tolerance, compare
from onnx_wgsl.fixtures.formats import read_cases
from onnx_wgsl.fixtures.reference import default_reference


def tensor(data: Any = None, dtype: str = "float32", shape: Any = (4,), **more: Any) -> dict[str, Any]:
    data = {"kind": "values", "values": data} if isinstance(data, list) else data
    return {"dtype": dtype, "shape": shape, **({"data": data} if data else {}), **more}


def hub(x: dict[str, Any], y: dict[str, Any] | None = None, op: str = "ai.onnx.Identity", **more: Any) -> str:
    case = {"name": "one", "inputs": {"x": x}, "outputs": {"y": y or tensor(None, x["dtype"], x["shape"])}, **more}
    return json.dumps({"op": op, "fixtureArrays": {"pair": [7, 8]}, "cases": [case]}, indent=1)


def web(inputs: list[Any], outputs: list[Any] | None = None, **more: Any) -> str:
    case = {"name": "one", "inputs": inputs, "outputs": outputs or inputs[:1]}
    return json.dumps([{"operator": "Clip", "cases": [case], **more}])


PAIR = {"type": "float32", "dims": [2], "data": [1, 2]}


def load(folder: Path, text: str, encoding: str = "utf-8") -> Case:
    path = folder / ("case.jsonc" if text.startswith("[") else "case.json")
    path.write_bytes(text.encode(encoding))
    (draft,) = read_cases(path)
    return draft.resolve()


@pytest.mark.parametrize(
    ("x", "values"),
    [
        (tensor(["NaN", "Infinity", "-Infinity", 1e-45]), [np.nan, np.inf, -np.inf, 2.0**-149]),
        (tensor({"kind": "constant", "value": 3}), [3, 3, 3, 3]),
        (tensor({"kind": "cycle", "values": [1, 2, 3]}), [1, 2, 3, 1]),
        (tensor({"kind": "cycle", "values": {"$ref": "#/fixtureArrays/pair"}}), [7, 8, 7, 8]),
        (tensor({"kind": "linspace", "start": 0, "end": 5}, "int32"), [0, 1, 3, 5]),
        (tensor({"kind": "fillFloat32", "sinStep": np.pi / 2, "cosStep": 0, "scale": 4, "offset": 1}), [3, 5, 3, 1]),
        (tensor([0, 1, 1, 0], "bool"), [False, True, True, False]),
        (tensor([2**63 - 1, -(2**63), 0, -1], "int64"), [2**63 - 1, -(2**63), 0, -1]),
        (tensor([256, 300, -1, 1.0], "uint8"), [0, 44, 255, 1]),
        (tensor([-8, 7, 0, -1], "int4"), [-8, 7, 0, -1]),
    ],
)
def test_hub_data(tmp_path: Path, x: dict[str, Any], values: list[float]) -> None:
    (run,) = load(tmp_path, hub(x)).runs
    np.testing.assert_array_equal(run.feeds["x"], values)
    np.testing.assert_array_equal(run.expected["y"].value, values)


@pytest.mark.parametrize(
    ("op", "on_output", "on_case", "tolerance"),
    [
        ("Identity", {}, {}, EXACT),
        ("Relu", {}, {}, Tolerance(1e-5, 1e-4)),
        ("Relu", {"tolerance": 0}, {"tolerance": 1}, EXACT),
        ("Relu", {"relTolerance": 0.5}, {"tolerance": 1}, Tolerance(1, 0.5)),
    ],
)
def test_hub_tolerances(tmp_path: Path, op: str, on_output: Any, on_case: Any, tolerance: Tolerance) -> None:
    case = load(tmp_path, hub(tensor([1, 2, 3, 4]), tensor(**on_output), op, **on_case))
    assert case.runs[0].expected["y"].tolerance == tolerance


def test_hub_matches_names_before_order(tmp_path: Path) -> None:
    inputs = {"MAX": tensor([2], shape=[]), "anything": tensor([1, 2, 3, 4])}
    case = load(tmp_path, hub(tensor(), op="ai.onnx.Clip", inputs=inputs, skipGpu=True))
    assert list(onnx.load_from_string(case.model).graph.node[0].input) == ["anything", "", "MAX"]
    assert case.runs[0].expected["y"].value.tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize(("op", "want"), [("ai.onnx.LeakyRelu", -200), ("com.microsoft.QuickGelu", 0)])
def test_hub_reads_a_whole_number_as_a_float_attribute(tmp_path: Path, op: str, want: float) -> None:
    case = load(tmp_path, hub(tensor([-100], shape=[1]), op=op, attrs={"alpha": 2}))
    assert case.runs[0].expected["y"].value == pytest.approx([want], abs=1e-6)


@pytest.mark.parametrize(
    ("definitions", "dims"),
    [("none", None), ("rankOnly", ["input_0_0"]), ("static", [2]), ([["n"], None, []], ["n"])],
)
def test_web_shape_definitions_and_absent_inputs(tmp_path: Path, definitions: Any, dims: list[Any] | None) -> None:
    inputs = [PAIR, {"type": "float32", "data": None}, {"type": "float32", "dims": [], "data": [5]}]
    graph = onnx.load_from_string(load(tmp_path, web(inputs, inputShapeDefinitions=definitions)).model).graph
    declared = graph.input[0].type.tensor_type
    assert list(graph.node[0].input) == ["input_0", "", "input_2"]
    assert ([d.dim_param or d.dim_value for d in declared.shape.dim] if declared.HasField("shape") else None) == dims


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["Add.json", "Reshape.jsonc"])
def test_files_saved_on_windows_read_the_same(tmp_path: Path, name: str, encoding: str) -> None:
    original = suites.OWN_FIXTURES / name
    (tmp_path / name).write_text(original.read_text("utf-8"), encoding, newline="\r\n")
    assert [repr(draft.resolve()) for draft in read_cases(tmp_path / name)] == [
        repr(draft.resolve()) for draft in read_cases(original)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n "op": "Relu"\n "cases": []\n}', "not valid JSON: .* near line 3"),
        ('[\n// a comment\n{"operator": oops}]', "not valid JSON: .* near line 3"),
        ("", "not valid JSON"),
        ('{"cases": []}', "missing required field `op`"),
        (hub(tensor([1], shape="4")), r"Expected `array`, got `str` - at `\$.cases\[0\].inputs"),
        (hub(tensor([1], shape=[-1])), r">= 0 - at `\$.cases\[0\].inputs"),
        (hub(tensor({"kind": "noise"})), r"Invalid value 'noise' - at `\$.cases\[0\].inputs.*kind"),
        (hub(tensor({"kind": "cycle", "values": {"$ref": "#/fixtureArrays/lost"}})), "lost' is not among"),
        (hub(tensor([1, 2, 3])), r"case 'one': x: shape \[4\] takes 4 values, but there are 3"),
        (hub(tensor([1, 2, 3, 4], "float")), "case 'one': x: unknown type 'float'"),
        (hub(tensor([1, 2, 3, 4.5], "int32")), "case 'one': x: 4.5 is not a value of int32"),
        (hub(tensor()), "case 'one': x: an input needs data"),
        (hub(tensor([1, 2, 3, 4]), tensor(shape=[5])), r"y: declared as float32\[5\], but the reference gives"),
        (web([{"type": "float32", "data": [1]}]), "case 'Clip/one': input_0: a tensor with data needs dims"),
        (web([PAIR], [{"type": "float32", "data": None}]), "nothing to check"),
        (web([PAIR], attributes=[{"name": "min", "type": "float", "data": "low"}]), "min: Expected `float`"),
        (web([PAIR], inputShapeDefinitions=[]), "no entry for input 0"),
    ],
    ids=lambda value: value[:40],
)
def test_malformed_files_name_the_place(tmp_path: Path, text: str, message: str) -> None:
    with pytest.raises(FixtureError, match=rf"case\.jsonc?: .*{message}"):
        load(tmp_path, text)


def test_names_follow_folders_and_repeats_are_numbered(tmp_path: Path) -> None:
    (tmp_path / "top" / "sub").mkdir(parents=True)
    (tmp_path / "top" / "notes.txt").write_text("not a fixture")
    (tmp_path / "top" / "sub" / "Clip.jsonc").write_text(json.dumps(json.loads(web([PAIR])) * 2))
    names = [draft.resolve().name for draft in read_cases(tmp_path / "top")]
    assert names == ["top/sub/Clip/Clip/one", "top/sub/Clip/Clip/one #2"]


@pytest.fixture
def onnx_folder(tmp_path: Path) -> Path:
    text = """
        <ir_version: 10, opset_import: ["": 21]>
        g (seq(float) items, float[N] item) => (seq(float) longer) { longer = SequenceInsert(items, item) }
    """
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    one, two = np.float32([1]), np.float32([2, 2])
    for number in range(2):
        (data_set := tmp_path / f"test_data_set_{number}").mkdir()
        (data_set / "input_0.pb").write_bytes(numpy_helper.from_list([one]).SerializeToString())
        onnx.save_tensor(numpy_helper.from_array(two), data_set / "input_1.pb")
    (tmp_path / "test_data_set_0" / "output_0.pb").write_bytes(numpy_helper.from_list([two, two]).SerializeToString())
    return tmp_path


def test_onnx_folder_has_stated_and_computed_outputs(onnx_folder: Path) -> None:
    (onnx_folder / "data.json").write_text('{"rtol": 0.5, "model_name": "g"}')
    (draft,) = read_cases(onnx_folder)
    stated, computed = (run.expected["longer"] for run in draft.resolve().runs)
    assert [item.tolist() for item in stated.value] == [[2, 2], [2, 2]]
    assert [item.tolist() for item in computed.value] == [[1], [2, 2]]
    assert stated.tolerance == Tolerance(1e-7, 0.5)


@pytest.mark.parametrize("name", ["model.onnx", "test_data_set_1/input_1.pb", "data.json"])
def test_onnx_folder_names_a_damaged_file(onnx_folder: Path, name: str) -> None:
    (onnx_folder / name).write_bytes(b"damaged")
    with pytest.raises(FixtureError, match=Path(name).name):
        read_cases(onnx_folder)[0].resolve()


@pytest.mark.parametrize("name", ["Conv.json", "QLinearConv.json"])
def test_our_reference_agrees_with_stated_values(name: str) -> None:
    small = [draft for draft in read_cases(suites.OWN_FIXTURES / name) if "workgroups" not in draft.name]
    for case in (draft.resolve() for draft in small):
        ((output, expected),) = case.runs[0].expected.items()
        (computed,) = default_reference(onnx.load_from_string(case.model), case.runs[0].feeds)
        assert compare(output, computed, expected.value, expected.tolerance) is None, case.name
