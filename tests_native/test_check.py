"""`onnx-wgsl check`, as a user runs it."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

import suites
from onnx_wgsl.cli import main

Check = Callable[..., tuple[int, str]]


@pytest.fixture
def check(monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> Check:
    def run(*arguments: object) -> tuple[int, str]:
        monkeypatch.setattr(sys, "argv", ["onnx-wgsl", "check", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, "".join(capsys.readouterr())

    return run


def relu_file(folder: Path, **outputs: list[float]) -> Path:
    def tensor(values: list[float]) -> dict[str, object]:
        return {"dtype": "float32", "shape": [3], "data": {"kind": "values", "values": values}}

    cases = [
        {"name": name, "inputs": {"X": tensor([-1, 2, 3])}, "outputs": {"Y": tensor(y)}} for name, y in outputs.items()
    ]
    (folder / "Relu.json").write_text(json.dumps({"op": "ai.onnx.Relu", "cases": cases}))
    return folder / "Relu.json"


def test_filters_a_folder(check: Check) -> None:
    code, text = check(
        suites.OWN_FIXTURES, "-k", "relu/", "-k", "Flatten", "--baseline", "--schedule", "hardware", "-v"
    )
    assert code == 0
    assert "PASSED fixtures/Relu/int8_tail" in text
    assert text.endswith("\n3 passed\n")


def test_runs_a_python_suite(check: Check) -> None:
    code, text = check("--suite", "suites.convolution", "-k", "float32/channels_first/0 ")
    assert code == 0
    assert text.endswith("\n1 passed\n")


def test_shows_each_failure_and_goes_on(check: Check, tmp_path: Path) -> None:
    code, text = check(relu_file(tmp_path, **{"[red]wrong": [0, 2.5, 7], "short": [0], "right": [0, 2, 3]}))
    assert code == 1
    assert "FAILED Relu/[red]wrong\n    Y[1]: got 2.0, want 2.5; 2 of 3 elements differ, largest error 4" in text
    assert "Relu.json: case 'short': Y: shape [3] takes 3 values" in text
    assert text.endswith("\n1 passed, 2 failed\n")


def test_reports_a_case_that_nothing_can_check(check: Check, tmp_path: Path) -> None:
    ones = {"dtype": "float32", "shape": [1, 1, 1, 1], "data": {"kind": "constant", "value": 1}}
    case = {"name": "bare", "inputs": {"X": ones, "W": ones}, "outputs": {"Y": {"dtype": "float32", "shape": [1] * 4}}}
    (tmp_path / "Conv.json").write_text(json.dumps({"op": "com.ms.internal.nhwc.Conv", "cases": [case]}))
    code, text = check(tmp_path / "Conv.json")
    assert code == 0
    assert "UNCHECKED Conv/bare" in text
    assert text.endswith("\n0 passed, 1 unchecked\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "error: missing.json: no such file or folder"),
        (["Relu.json", "-k", "nothing"], "error: none of the 1 cases has 'nothing' in its name"),
        (["empty"], "error: there are no cases in empty"),
        (["notes.txt"], "error: notes.txt: expected a .json or .jsonc file"),
        (["--suite", "nowhere"], "error: --suite nowhere: No module named"),
    ],
)
def test_errors_are_one_line(
    check: Check, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, arguments: list[str], message: str
) -> None:
    monkeypatch.chdir(tmp_path)
    relu_file(tmp_path, right=[0, 2, 3])
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").touch()
    code, text = check(*arguments)
    assert code == 1
    assert text.startswith(message)
    assert text.count("\n") == 1
