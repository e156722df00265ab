"""The playground, used as a visitor would use it, in a worker without JSPI."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image
from playwright.sync_api import Browser, FilePayload, Page, expect

from onnx_wgsl import demo
from onnx_wgsl.browser.server import serve
from onnx_wgsl.browser.tab import Tab
from onnx_wgsl.demo.pictures import bicubic
from onnx_wgsl.fixtures.models import make_model, node, tensor_type
from web.build import build

MARKUP = "<img src=x onerror=alert(1)>"
NOTE_STATES = """addEventListener("DOMContentLoaded", () => {
  const state = document.querySelector("#state");
  globalThis.states = [];
  new MutationObserver(() => states.push(state.textContent)).observe(state, { childList: true });
})"""
DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, type, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name, { type }));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    site = build(tmp_path_factory.mktemp("playground"), [])
    worker = site / "playground" / "worker.js"
    worker.write_bytes(b"delete WebAssembly.Suspending; delete WebAssembly.promising;" + worker.read_bytes())
    with serve(site) as url:
        yield url


@pytest.fixture(scope="module")
def visit(browser: Browser, url: str) -> Iterator[Page]:
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.add_init_script(NOTE_STATES)
    page.goto(url)
    yield finished(page)
    assert not errors


def finished(page: Page, error: str | None = None) -> Page:
    expect(page.get_by_role("status")).to_have_text("Ready")
    shown = page.get_by_role("alert").all_inner_texts()
    assert error in shown[0] if error else not shown
    assert not page.locator("img").count()
    return page


def drop(page: Page, *files: tuple[str, str, bytes], error: str | None = None) -> None:
    page.evaluate(DROP, [(name, kind, list(data)) for name, kind, data in files])
    finished(page, error)


def run_python(page: Page, code: str) -> str:
    page.get_by_role("tab", name="Python").click()
    page.get_by_label("Python code").fill(code)
    page.get_by_label("Python code").press("Control+Enter")
    return finished(page).get_by_role("log").inner_text()


def canvas(page: Page, name: str) -> np.ndarray:
    read = "(it) => [it.height, it.width, [...it.getContext('2d').getImageData(0, 0, it.width, it.height).data]]"
    height, width, data = page.locator(f"#{name}").evaluate(read)
    return np.reshape(data, (height, width, 4))


def png(picture: Image.Image) -> bytes:
    picture.save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue()


def test_it_shows_progress_and_then_the_sample(visit: Page) -> None:
    states = visit.evaluate("states")
    assert any(re.fullmatch(r"Loading Python: [\d.]+ of [\d.]+ MB", state) for state in states)
    assert "Starting Python…" in states
    expect(visit.locator("#picture-facts")).to_contain_text("32.6 dB; bicubic 30.0 dB")


def test_a_dropped_picture_is_enlarged_compared_and_saved(visit: Page, tab: Tab) -> None:
    small = Image.open(demo.SAMPLE).crop((130, 70, 167, 99))
    drop(visit, (f"{MARKUP}.png", "image/png", png(small)))
    expect(visit.locator("#picture-facts")).to_contain_text(f"{MARKUP}.pngSize37 x 29 to 74 x 58")
    expected = tab.call(demo.enlarge, np.asarray(small))
    np.testing.assert_array_equal(canvas(visit, "ours")[..., :3], expected)
    assert demo.psnr(canvas(visit, "bicubic")[..., :3], np.asarray(bicubic(small, 2))) > 50  # Pillow rounds twice.

    box = visit.locator("#compare").bounding_box()
    visit.locator("#divider").hover()
    visit.mouse.down()
    visit.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2)
    visit.mouse.up()
    expect(visit.locator("#left")).to_have_css("clip-path", "inset(0px 75% 0px 0px)")

    with visit.expect_download() as download:
        visit.get_by_role("button", name="Save as PNG").click()
    np.testing.assert_array_equal(Image.open(download.value.path()).convert("RGB"), expected)


def test_a_chosen_picture_keeps_its_transparency_and_is_cropped_if_huge(visit: Page) -> None:
    wide = png(Image.new("RGBA", (3000, 1), (200, 0, 0, 128)))
    visit.locator("#picture-file").set_input_files(FilePayload(name="wide.png", mimeType="image/png", buffer=wide))
    expect(visit.locator("#picture-facts")).to_contain_text("to the middle of 3000 x 1")
    assert canvas(finished(visit), "ours")[..., 3].tolist() == [[128] * 4096] * 2


def test_a_dropped_model_shows_its_inputs_profile_and_wgsl(visit: Page, tmp_path: Path) -> None:
    weights = {"w": np.ones((3, 400), np.float32)}
    nodes = [node("MatMul", "x w", "t"), node("Sigmoid", "t", "y")]
    model = make_model(nodes, {"x": tensor_type(np.dtype("float32"), ["n", 3])}, ["y"], weights)
    model.graph.input[0].name = model.graph.node[0].input[0] = model.graph.node[0].name = MARKUP
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="weights.bin")
    files = [(path.name, "", path.read_bytes()) for path in sorted(tmp_path.iterdir())]
    drop(visit, files[0], error="'weights.bin' must be beside the model")
    drop(visit, *files)
    expect(visit.locator("#inputs tbody")).to_have_text(f"{MARKUP}float32[n, 3]")

    shape = visit.get_by_label("Shape of")
    expect(shape).to_have_value("1, 3")
    for text, error in (("five", "must be sizes such as"), ("5, 4", "must have the shape"), ("5, 3", None)):
        shape.fill(text)
        shape.press("Enter")
        finished(visit, error)
    expect(visit.locator("#outputs tbody")).to_contain_text("float32[5, 400]")
    expect(visit.locator("#profile tbody tr")).to_have_text(re.compile(f"MatMul '{re.escape(MARKUP)}', Sigmoid"))
    visit.locator("#profile button").click()
    expect(visit.locator("#source")).to_contain_text("@compute", use_inner_text=True)


def test_wrong_files_are_explained(visit: Page) -> None:
    unsupported = make_model(
        [node("StringConcat", "x x", "y")], {"x": tensor_type(np.dtype("float32"), [1])}, ["y"], {}
    )
    drop(visit, ("cat.png", "image/png", b"text"), error="cat.png is not a picture")
    drop(visit, ("notes.txt", "text/plain", b"text"), error="Choose one .onnx file")
    drop(visit, ("cut.onnx", "", demo.MODEL.read_bytes()[:999]), error="ONNX")
    drop(visit, ("text.onnx", "", unsupported.SerializeToString()), error="StringConcat")


def test_every_example_runs(visit: Page) -> None:
    visit.get_by_role("tab", name="Python").click()
    for name, printed in {"A model": "(1, 3, 64, 64) 0.5", "Operators": "0.95257", "Your own operator": "1.41"}.items():
        before = visit.get_by_label("Python code").input_value()
        visit.get_by_label("Example").select_option(label=name)
        expect(visit.get_by_label("Python code")).not_to_have_value(before)
        visit.get_by_role("button", name="Run", exact=True).click()
        assert printed in finished(visit).get_by_role("log").inner_text()
    visit.get_by_role("tab", name="WGSL").click()
    expect(visit.locator("#origin")).to_contain_text("1 kernel came from your Python")
    expect(visit.locator("#source")).to_contain_text("fn safe_sin")


def test_python_keeps_names_and_reports_errors(visit: Page) -> None:
    assert run_python(visit, f"text = {MARKUP!r}; print(text)") == f"{MARKUP}\n"
    assert run_python(visit, "len(text)") == f"{len(MARKUP)}\n"
    assert run_python(visit, "\n1 / 0").splitlines()[1:3] == ['  File "<playground>", line 2, in <module>', "    1 / 0"]
    assert "SyntaxError" in run_python(visit, "def")
    assert "SystemExit" in run_python(visit, "raise SystemExit")
    assert run_python(visit, "for _ in range(10**5): print(1)").endswith("[The rest is not shown.]\n")


def test_nothing_overflows_a_phone(visit: Page) -> None:
    visit.get_by_role("tab", name="Model").click()
    visit.get_by_role("button", name="Open the picture network").click()
    finished(visit).set_viewport_size({"width": 320, "height": 640})
    for each in visit.get_by_role("tab").all():
        each.click()
        assert visit.evaluate("document.documentElement.scrollWidth") == 320


def test_an_endless_loop_can_be_stopped(visit: Page) -> None:
    visit.get_by_role("tab", name="Python").click()
    visit.get_by_label("Python code").fill("print('looping')\nwhile True: pass")
    visit.get_by_role("button", name="Run", exact=True).click()
    expect(visit.get_by_role("log")).to_contain_text("looping")
    visit.get_by_role("button", name="Stop").click()
    finished(visit, "Stopped")
    assert run_python(visit, "6 * 7") == "42\n"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("delete Navigator.prototype.gpu", "does not have it"),
        ("GPU.prototype.requestAdapter = async () => null", "offers no adapter"),
    ],
)
def test_without_webgpu_it_explains_and_downloads_nothing(page: Page, url: str, change: str, reason: str) -> None:
    page.add_init_script(change)
    page.goto(url)
    expect(page.locator("#unsupported")).to_contain_text(reason, use_inner_text=True)
    expect(page.locator("#app")).to_be_hidden()
    assert not page.workers


def test_a_failed_download_is_reported(page: Page, url: str) -> None:
    page.context.route("**/wheels.json", lambda route: route.abort())
    page.goto(url)
    finished(page, "Python stopped")
