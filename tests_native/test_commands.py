"""The commands on a model, as a user runs them."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_wgsl as ow
from onnx_wgsl.browser.server import serve
from onnx_wgsl.cli import main
from onnx_wgsl.device import native_adapters
from onnx_wgsl.ops import registry
from onnx_wgsl.tools import tuning
from tests_native.models import model, normal

W = normal(64, 8, seed=1)
HOSTILE = "[bold]\x1b[2J:smile:[/oops]"
TEXT = """(float[n, 64] x, float[1] gain) => (float[n, 8] y, float[n, 8] file) {
    file = MatMul(x, w)
    [relu] a = Relu(file)
    y = Mul(a, gain)
}"""


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """In a folder that holds m.onnx. Returns standard output, or standard error if there is none."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    proto = model(TEXT, w=W)
    proto.graph.node[0].name = HOSTILE
    onnx.save(proto, "m.onnx")

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["onnx-wgsl", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        assert stopped.value.code == status, out + err
        return json.loads(out) if "--json" in line else out or err

    return run


def test_devices_lists_adapters_or_gives_advice(cli, monkeypatch):
    assert [it["name"] for it in cli("devices --json")] == [it.name for it in ow.adapters()]
    assert "maxBufferSize" in cli("devices")
    monkeypatch.setattr(native_adapters, "_found", lambda backends: [])
    assert native_adapters.advice() in cli("devices", 1)


def test_run_reads_and_writes_arrays(cli):
    np.save("x.npy", x := normal(3, 64))
    np.savez("all.npz", x=x, gain=np.float32([3]))
    assert "float32[3, 8]" in cli("run m.onnx -i x=x.npy -i gain=[2] -o out.npz")
    with np.load("out.npz") as saved:
        np.testing.assert_allclose(saved["y"], 2 * np.maximum(x @ W, 0), atol=1e-4)
        np.testing.assert_allclose(saved["file"], x @ W, atol=1e-4)
    (summary,) = cli("run m.onnx -i all.npz --only y -o y.npy --json")["outputs"]
    assert summary["max"] == np.load("y.npy").max() == pytest.approx(3 * (x @ W).max(), abs=1e-4)


def test_random_inputs_follow_the_seed_and_the_sizes(cli):
    flags = ["-s n=4", "--shape x=4x64", "-s n=4 --seed 1"]
    first, same, other = (cli(f"run m.onnx --json {it}")["outputs"] for it in flags)
    assert first == same != other
    assert first[0]["shape"] == [4, 8]


@pytest.mark.parametrize(
    "line", ["run m.onnx -o old.npz", "profile m.onnx --trace old.npz", "diff m.onnx --save old.npz"]
)
def test_nothing_is_overwritten_unasked(cli, line):
    Path("old.npz").write_text("precious")
    assert "--force" in cli(line, 1)
    assert Path("old.npz").read_text() == "precious"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run gone.onnx", "cannot be read"),
        ("run junk.npy", "not an ONNX model"),
        ("run hf://lonely", "hf://OWNER/REPO"),
        ("run m.onnx -s batch=2", "no symbolic size 'batch'. It has n."),
        ("run m.onnx -s n=-1", "must be a number"),
        ("run m.onnx -s n", "takes NAME=VALUE"),
        ("run m.onnx --shape x=2x3", "must have the shape"),
        ("run m.onnx -i x=junk.npy", "not a NumPy file"),
        ("run m.onnx -i junk.npy", "say which input"),
        ("run m.onnx -i x=gone.npy", "gone.npy"),
        ("run m.onnx -i gain=loud", "numbers that suit 'gain'"),
        ("run m.onnx -i gain={}", "gain"),
        ("run m.onnx -o both.npy", "holds one array"),
        ("run m.onnx -o gone/out.npz", "no folder gone"),
        ("run m.onnx --adapter imaginary", "no adapter matches"),
        ("inspect m.onnx --wgsl 99", "no kernel 99"),
        ("web junk.npy", "not a Python script"),
    ],
)
def test_a_mistake_gets_a_message(cli, line, message):
    Path("junk.npy").write_text("not what it seems")
    assert message in cli(line, 1).splitlines()[-1]


def test_a_model_is_downloaded_once_with_its_external_data(cli, monkeypatch, tmp_path):
    (folder := tmp_path / "hub/owner/repo/resolve/v2/onnx").mkdir(parents=True)
    onnx.save(onnx.load("m.onnx"), folder / "m.onnx", save_as_external_data=True, location="weights.bin")
    expected = cli("run m.onnx --json")["outputs"]
    with serve(tmp_path / "hub") as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        assert "404" in cli("run hf://owner/repo/onnx/m.onnx", 1)
        assert cli(f"run {url}owner/repo/blob/v2/onnx/m.onnx --json")["outputs"] == expected
    assert cli("run hf://owner/repo@v2/onnx/m.onnx --json")["outputs"] == expected


@pytest.mark.parametrize("command", ["inspect", "profile --runs 1 --trace trace.json", "tune"])
def test_names_stay_text(cli, monkeypatch, command):
    monkeypatch.setattr(tuning, "TILES_TRIED", 1)
    monkeypatch.setattr(ow.gpu(), "tuned", {})
    assert repr(HOSTILE) in cli(f"{command} m.onnx")
    assert cli(f"{command.partition(' ')[0]} m.onnx --json")["adapter"].startswith(ow.gpu().adapter.name)


def test_an_outputs_name_cannot_command_the_terminal(cli):
    proto = onnx.load("m.onnx")
    proto.graph.node[-1].output[0] = proto.graph.output[0].name = HOSTILE
    onnx.save(proto, "m.onnx")
    assert HOSTILE.replace("\x1b", "\\x1b") in cli("run m.onnx")


def test_inspect_shows_wgsl_and_names_what_is_missing(cli):
    assert "@compute" in cli("inspect m.onnx --wgsl 1")
    onnx.save(model("(float[1] x) => (float[1] y) { y = my.Mystery(x) }"), "m.onnx")
    verdict = cli("inspect m.onnx --json", 1)
    assert not verdict["runs"]
    assert "my.Mystery" in verdict["problem"]
    assert "ONNX Runtime cannot run" in cli("diff m.onnx", 1)


def test_diff_finds_a_faulty_node_and_saves_it_for_check(cli, monkeypatch):
    assert "All 3 outputs agree" in cli("diff m.onnx -s n=4")
    with monkeypatch.context() as fault:
        fault.setitem(registry.operators(), ("", "Relu"), registry.Operator(lambda x: x * 0.5))
        assert "is Relu 'relu'" in cli("diff m.onnx -s n=4 --save case", 1)
        assert [it["output"] for it in cli("diff m.onnx -s n=4 --all --json", 1)["departures"]] == ["a"]
        assert "1 failed" in cli("check case", 1)
    assert "1 passed" in cli("check case")


def test_diff_saves_a_node_with_its_weights(cli, monkeypatch):
    with monkeypatch.context() as fault:
        fault.setitem(registry.operators(), ("", "MatMul"), registry.Operator(lambda a, b: a[:, :8]))
        cli("diff m.onnx --save case", 1)
    assert [it.name for it in onnx.load("case/model.onnx").graph.initializer] == ["w"]
    assert "1 passed" in cli("check case")


def test_bench_races_what_is_installed(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime_ep_webgpu", None)
    ours, cpu = cli("bench m.onnx --runs 3 --json")["runtimes"]
    assert (cpu["runtime"], len(cpu["seconds"]), len(ours["seconds"])) == ("ONNX Runtime, CPU", 3, 3)
    assert ours["difference"] < 1e-5
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "install onnxruntime" in cli("bench m.onnx --runs 1")
