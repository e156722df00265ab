"""Models from a URL: progress, and the cache that outlives a visit."""

import hashlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from playwright.sync_api import Page

from onnx_wgsl.browser.server import serve
from onnx_wgsl.fixtures.models import make_model, node, tensor_type

SIZE = 1 << 20
FILES = ["model.onnx", "weights.bin"]
START = """async () => {
  const wheels = (await (await fetch("wheels.json")).json()).map((path) => new URL(path, location).href);
  globalThis.pyodide = await (await import(new URL("pyodide/pyodide.mjs", location))).loadPyodide({ packages: wheels });
}"""
RUN = "async ([code, url]) => JSON.parse(await pyodide.runPythonAsync(code, { globals: pyodide.toPy({ url }) }))"
OPEN_AND_RUN = """
import json, onnx_wgsl as ow
progress = []
session = await ow.InferenceSession.create(url, progress=lambda *report: progress.append(report))
(y,) = await session.run_async(None, {"x": [1.0]})
json.dumps({"last": y[-1].item(), "progress": progress})
"""


class Host(ThreadingHTTPServer):
    """Another origin, which notes what is downloaded from it."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}/"
        self.validator: str | None = "ETag"
        self.online = True
        self.sent: list[str] = []

    def publish(self, weight: float) -> None:
        weights = {"w": np.full(SIZE, weight, np.float32)}
        model = make_model([node("Mul", "x w", "y")], {"x": tensor_type(weights["w"].dtype, [1])}, ["y"], weights)
        (self.folder / "weights.bin").unlink(missing_ok=True)
        onnx.save(model, self.folder / "model.onnx", save_as_external_data=True, location="weights.bin")


class Handler(BaseHTTPRequestHandler):
    server: Host

    def do_GET(self) -> None:
        if not self.server.online:
            return
        data = (self.server.folder / self.path[1:]).read_bytes()
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Access-Control-Expose-Headers", "ETag")
        self.send_header("Content-Length", str(len(data)))
        if self.server.validator:
            self.send_header(self.server.validator, f'"{hashlib.sha256(data).hexdigest()}"')
        self.end_headers()
        if self.command == "GET":
            self.server.sent.append(self.path[1:])
            self.wfile.write(data)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_: Any) -> None:
        pass


@pytest.fixture
def host(tmp_path: Path) -> Iterator[Host]:
    with Host(tmp_path) as host:
        threading.Thread(target=host.serve_forever, args=[0.05], daemon=True).start()
        yield host
        host.shutdown()


def test_a_model_is_fetched_once_and_again_when_it_changes(page: Page, site: Path, host: Host) -> None:
    def visit() -> None:
        page.goto(f"{url}wheels.json")
        page.evaluate(START)

    def load() -> tuple[float, list[str]]:
        host.sent.clear()
        result = page.evaluate(RUN, [OPEN_AND_RUN, f"{host.url}model.onnx"])
        for name in FILES:
            size = (host.folder / name).stat().st_size
            done, totals = zip(
                *(report for source, *report in result["progress"] if source == host.url + name), strict=True
            )
            assert (sorted(set(done)), done[-1], set(totals)) == (list(done), size, {size})
        return result["last"], host.sent

    with serve(site) as url:
        host.publish(2)
        visit()
        assert load() == (2, FILES)
        visit()
        assert load() == (2, [])

        host.publish(3)
        assert load() == (3, ["weights.bin"])
        host.online = False
        assert load() == (3, [])

        host.online, host.validator = True, "Last-Modified"
        host.publish(4)
        assert load() == (4, ["weights.bin"])
        assert load() == (4, [])

        host.validator = None  # Then nothing can be known to be current, and no older copy may stand in for it.
        host.publish(5)
        assert load() == (5, FILES)
        assert load() == (5, FILES)
        host.online = False
        with pytest.raises(Exception, match=r"ModelError: .*model\.onnx cannot be downloaded"):
            load()
