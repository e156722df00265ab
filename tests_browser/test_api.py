"""The public names under Pyodide. The inner functions run in the browser."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_wgsl as ow
from onnx_wgsl.browser.tab import RemoteError, Tab, TabLostError, open_tab
from onnx_wgsl.dtypes import Array
from onnx_wgsl.fixtures.models import make_model, node, tensor_type

X = np.float32([[1, -2, 3], [0, 5, -1]])
W = np.float32([[1, 2], [3, 4], [5, 6]])


@pytest.fixture
def model() -> onnx.ModelProto:
    return make_model([node("MatMul", "x w", "y")], {"x": tensor_type(X.dtype, ["n", 3])}, ["y"], {"w": W})


def replace_in_worker(site: Path, folder: Path, prelude: str) -> dict[str, Path]:
    (folder / "worker.js").write_text(prelude + (site / "worker.js").read_text("utf-8"), encoding="utf-8")
    return {"worker.js": folder / "worker.js"}


@pytest.fixture(scope="module")
def tab_without_jspi(site: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Tab]:
    prelude = "delete WebAssembly.Suspending; delete WebAssembly.promising;\n"
    with open_tab(site, files=replace_in_worker(site, tmp_path_factory.mktemp("worker"), prelude)) as tab:
        yield tab


def run_blocking(source: bytes | str, x: Array) -> Array:
    return ow.InferenceSession(source).run(None, {"x": x})[0]


async def run_async(source: bytes | str, x: Array) -> Array:
    session = await ow.InferenceSession.create(source)
    return (await session.run_async(None, {"x": x}))[0]


def test_blocking_forms_work_with_jspi(tab: Tab, model: onnx.ModelProto) -> None:
    tab.write("/models/product.onnx", model.SerializeToString())
    np.testing.assert_array_equal(tab.call(run_blocking, "/models/product.onnx", X), X @ W)


def test_without_jspi_blocking_forms_name_the_async_ones(tab_without_jspi: Tab, model: onnx.ModelProto) -> None:
    async def blocked(source: bytes, x: Array) -> list[str]:
        session = await ow.InferenceSession.create(source)
        messages = []
        for attempt in (lambda: session.run(None, {"x": x}), ow.ops.Relu(x).numpy):
            try:
                attempt()
            except ow.Error as error:
                messages.append(str(error))
        return messages

    source = model.SerializeToString()
    with pytest.raises(RemoteError, match=r"BlockingError: .*InferenceSession\.create"):
        tab_without_jspi.call(run_blocking, source, X)
    from_run, from_numpy = tab_without_jspi.call(blocked, source, X)
    assert "run_async" in from_run
    assert "numpy_async" in from_numpy
    np.testing.assert_array_equal(tab_without_jspi.call(run_async, source, X), X @ W)


def test_operators_chain_on_the_gpu(tab: Tab, tab_without_jspi: Tab) -> None:
    def blocking(x: Array, w: Array) -> Array:
        return np.asarray(ow.ops.Relu(ow.ops.MatMul(x, w)))

    async def awaiting(x: Array, w: Array) -> Array:
        await ow.connect()
        return await ow.ops.Relu(ow.ops.MatMul(x, w)).numpy_async()

    np.testing.assert_array_equal(tab.call(blocking, -X, W), np.maximum(-X @ W, 0))
    np.testing.assert_array_equal(tab_without_jspi.call(awaiting, -X, W), np.maximum(-X @ W, 0))


def test_loads_a_url_with_external_data(tab: Tab, model: onnx.ModelProto, tmp_path: Path) -> None:
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    url = tab.publish(tmp_path)
    np.testing.assert_array_equal(tab.call(run_async, f"{url}/model.onnx", X), X @ W)

    (tmp_path / "weights.bin").unlink()
    with pytest.raises(RemoteError, match=r"ModelError: .*weights\.bin.*404"):
        tab.call(run_async, f"{url}/model.onnx", X)


def test_a_shader_that_does_not_compile_raises(tab: Tab, model: onnx.ModelProto) -> None:
    async def broken() -> Array:
        from onnx_wgsl.dtypes import float32
        from onnx_wgsl.kernels import generate, template_from

        return await generate(template_from("fn element(i: u32) -> f32 { return oops; }"), [4], float32).numpy_async()

    with pytest.raises(RemoteError, match=r"(?s)DeviceError: .*oops"):
        tab.call(broken)
    np.testing.assert_array_equal(tab.call(run_async, model.SerializeToString(), X), X @ W)


def test_a_validation_error_raises_where_the_browser_would_give_zeros(tab: Tab, model: onnx.ModelProto) -> None:
    async def write_past_the_end() -> Array:
        from onnx_wgsl.device.protocol import READBACK, STORAGE

        device = (await ow.connect()).device
        buffer = device.create_buffer(16, STORAGE)
        device.write(buffer, 0, np.ones(32, np.uint8))
        return await device.read(device.create_buffer(16, READBACK), 16)

    with pytest.raises(RemoteError, match="DeviceError"):
        tab.call(write_past_the_end)
    np.testing.assert_array_equal(tab.call(run_async, model.SerializeToString(), X), X @ W)


def test_a_page_that_cannot_start_says_why(site: Path, tmp_path: Path) -> None:
    files = replace_in_worker(site, tmp_path, "throw new Error('no Python today');\n")
    with open_tab(site, files=files) as tab, pytest.raises(TabLostError, match="no Python today"):
        tab.write("/file", b"")
