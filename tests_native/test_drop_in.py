"""Programs written for onnxruntime, and sessions that travel between processes."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import onnx_wgsl as ow
from tests_native.models import model, normal

X = normal(3, 512)
W = normal(512, 1024, seed=1)  # 2 MB, which a session does not keep on the host
TEXT = "(float[n, 512] x) => (float[n, 1024] y, float[n, 512] z) { y = MatMul(x, w) z = Relu(x) }"


@pytest.fixture
def path(tmp_path):
    proto = model(TEXT, w=W)
    proto.producer_name, proto.domain, proto.model_version, proto.doc_string = "tests", "example", 7, "A layer."
    proto.graph.doc_string = "Its graph."
    onnx.helper.set_model_props(proto, {"rate": "16000"})
    onnx.save(proto, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def public(thing):
    return {name: value for name in dir(thing) if name[0] != "_" and not callable(value := getattr(thing, name))}


def program(ort, path):
    ort.set_default_logger_severity(3)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_free_dimension_override_by_denotation("DATA_BATCH", 3)
    assert "CPUExecutionProvider" in ort.get_available_providers()
    session = ort.InferenceSession(path_or_bytes=path, sess_options=options, providers=[("CPUExecutionProvider", {})])
    session.disable_fallback()
    return {
        "values": [(it.name, it.type, it.shape) for it in (*session.get_inputs(), *session.get_outputs())],
        "metadata": public(session.get_modelmeta()),
        "entry": session.get_session_options().get_session_config_entry("session.intra_op.allow_spinning"),
        "some": session.run(["z"], {"x": X}, ort.RunOptions()),
        "all": len(session.run([], input_feed={"x": X}, run_options=None)),
        "providers": list(session.get_provider_options()) == session.get_providers(),
        "profile": session.end_profiling(),
    }


def test_a_program_gives_the_same_answers(path):
    np.testing.assert_equal(program(ow, path), program(onnxruntime, path))


@pytest.mark.parametrize("name", ["SessionOptions", "RunOptions"])
def test_options_have_onnxruntimes_fields_and_defaults(name):
    ours, theirs = (public(getattr(module, name)()) for module in (ow, onnxruntime))
    assert ours == {key: getattr(value, "value", value) for key, value in theirs.items()}
    with pytest.raises(AttributeError):
        getattr(ow, name)().misspelt = True


def test_what_would_mislead_is_not_passed_over(path):
    options = ow.SessionOptions()
    with pytest.raises(ow.UnsupportedError, match="weights"):
        options.add_initializer("w", W)
    options.enable_profiling = True
    with pytest.warns(UserWarning, match="onnx-wgsl profile"):
        session = ow.InferenceSession(path, options, ["CUDAExecutionProvider"])
    assert session.get_providers() == ["WebGpuExecutionProvider"]
    with pytest.raises(ow.InputError, match="terminate"):
        session.run(None, {"x": X}, ow.RunOptions(terminate=True))


def test_a_pickle_names_the_file(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    pickled = pickle.dumps(ow.InferenceSession(path.name, ow.SessionOptions(logid="mine")))
    monkeypatch.chdir(path.parent.parent)
    session = pickle.loads(pickled)
    assert len(pickled) < 2000
    assert session.get_session_options().logid == "mine"
    np.testing.assert_allclose(session.run(["y"], {"x": X})[0], X @ W, atol=1e-3)


@pytest.mark.parametrize("read", [Path.read_bytes, onnx.load])
def test_a_pickle_carries_a_model_that_has_no_file(path, read):
    session = ow.InferenceSession(read(path))
    path.unlink()
    np.testing.assert_allclose(pickle.loads(pickle.dumps(session)).run(["y"], {"x": X})[0], X @ W, atol=1e-3)


def test_the_example_scores_on_a_dask_cluster(path):
    np.save(path.with_name("rows.npy"), rows := normal(600, 512))
    example = Path(__file__).parents[1] / "examples" / "cluster.py"
    command = [sys.executable, example, path, "rows.npy", "scores.npy"]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(np.load(path.with_name("scores.npy")), rows @ W, atol=1e-3)
