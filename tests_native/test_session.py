"""`InferenceSession` as users call it."""

import asyncio
import functools
import http.server
import threading

import numpy as np
import onnx
import pytest

import onnx_wgsl as ow
from tests_native.models import model, normal

W = normal(200, 120, seed=1)
X = normal(3, 200)


@pytest.fixture
def dense():
    return model("(float[n, 200] x) => (float[n, 120] y, float[n, 120] z) { y = MatMul(x, w) z = Relu(y) }", w=W)


def assert_dense(session, x=X):
    y, z = session.run(None, {"x": x})
    np.testing.assert_allclose(y, x @ W, atol=1e-4)
    np.testing.assert_array_equal(z, np.maximum(y, 0), strict=True)


def test_opens_a_proto_bytes_and_paths(dense, tmp_path):
    path = tmp_path / "modèle 1.onnx"
    onnx.save(dense, path, save_as_external_data=True, location="poids é.bin")
    for source in (path, str(path)):
        assert_dense(ow.InferenceSession(source))
    whole = onnx.load(path)
    for source in (whole, whole.SerializeToString(), bytearray(whole.SerializeToString())):
        assert_dense(ow.InferenceSession(source))


def test_opens_a_url_with_external_data_and_reports_progress(dense, tmp_path):
    onnx.save(dense, tmp_path / "m.onnx", save_as_external_data=True, location="my weights.bin")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base, reports = f"http://127.0.0.1:{server.server_port}", []
        session = asyncio.run(ow.InferenceSession.create(f"{base}/m.onnx", progress=lambda *it: reports.append(it)))
        with pytest.raises(ow.ModelError, match="404"):
            ow.InferenceSession(f"{base}/missing.onnx")
        server.shutdown()
    assert_dense(session)
    assert reports[-1] == (f"{base}/my%20weights.bin", W.nbytes, W.nbytes)


def test_describes_inputs_and_outputs_as_onnxruntime_does(dense):
    session = ow.InferenceSession(dense)
    assert [(it.name, it.shape, it.type) for it in session.get_inputs()] == [("x", ["n", 200], "tensor(float)")]
    assert [it.name for it in session.get_outputs()] == ["y", "z"]


def test_gives_the_outputs_asked_for_in_that_order(dense):
    z, y, again = ow.InferenceSession(dense).run(["z", "y", "z"], {"x": X})
    assert y.min() < 0 == z.min()
    np.testing.assert_array_equal(z, again)
    assert not np.shares_memory(z, again)


def test_blocking_calls_work_inside_an_event_loop(dense):
    async def main():
        session = ow.InferenceSession(dense)
        return session.run(None, {"x": X}), await session.run_async(None, {"x": X})

    np.testing.assert_array_equal(*asyncio.run(main()))


def test_an_initializer_listed_as_an_input_is_a_default():
    session = ow.InferenceSession(
        model("(float[2] x, float[2] b) => (float[2] y) { y = Add(x, b) }", b=np.float32([1, 2]))
    )
    assert [it.name for it in session.get_inputs()] == ["x"]
    assert session.run(None, {"x": [10, 10]})[0].tolist() == [11, 12]
    assert session.run(None, {"x": [10, 10], "b": [5, 6]})[0].tolist() == [15, 16]


def test_models_chain_on_the_gpu(dense):
    second = ow.InferenceSession(model("(float[n, 120] x) => (float[120, n] y) { y = Transpose(x) }"))
    (y,) = ow.InferenceSession(dense).run(["y"], {"x": X}, on_gpu=True)
    assert isinstance(y, ow.Tensor)
    np.testing.assert_allclose(second.run(None, {"x": y})[0], (X @ W).T, atol=1e-4)


def test_unsupported_operators_are_all_listed_on_opening():
    with pytest.raises(ow.UnsupportedError) as caught:
        ow.InferenceSession(
            model("(float[2] x) => (float[2] c) { [one] a = my.Foo(x) [two] b = my.Foo(a) [three] c = Bar(b) }")
        )
    assert "my.Foo, in 'one', 'two'" in str(caught.value)
    assert "Bar, in 'three'" in str(caught.value)


def test_a_closed_session_refuses_to_run(dense):
    with ow.InferenceSession(dense) as session:
        assert_dense(session)
    with pytest.raises(ow.Error, match="closed"):
        session.run(None, {"x": X})
