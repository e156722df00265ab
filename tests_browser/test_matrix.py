"""Every backend on this machine: a short set of cases, the proof that the matrix sees what it is for, and the pages."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from playwright.sync_api import Page, expect, sync_playwright

import onnx_wgsl as ow
import suites
from onnx_wgsl.browser.launchers import playwright_options
from onnx_wgsl.browser.server import serve
from onnx_wgsl.dtypes import Array
from onnx_wgsl.fixtures import SCHEDULES, compare, run_case
from onnx_wgsl.fixtures.build import node_case
from onnx_wgsl.fixtures.formats import read_cases
from onnx_wgsl.fixtures.report import start_report
from onnx_wgsl.matrix.backends import Backend, browser_backends, native_backends
from web.build import build
from web.bytecode import precompile

SHORT_SET = [
    *(f"fixtures/{operator}/" for operator in ("QuantizeLinear", "DequantizeLinear", "MatMul", "MaxPool")),
    "fixtures/QLinearConv/s",
    "fixtures/QLinearConv/ties",
    "/channels_first/1 ",
    "/channels_last/2 ",
]
MARKUP = "<img src=x onerror=alert(1)></script>"


def matrix(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", "from onnx_wgsl.cli import main; main()", "matrix", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=suites.OWN_FIXTURES.parent, check=False)


@contextmanager
def open_page(url: str, **options: Any) -> Iterator[Page]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(**playwright_options() | options).new_page()
        page.set_default_timeout(120_000)
        page.goto(url)
        yield page


def test_a_short_set_passes_on_every_backend(tmp_path: Path) -> None:
    done = matrix("--suite=suites", *(f"--filter={text}" for text in SHORT_SET), "--output", tmp_path)
    merged = json.loads((tmp_path / "matrix.json").read_bytes())
    results = [(report["adapter"], result) for report in merged["reports"] for result in report["results"]]
    assert [(adapter, each["name"], each["message"]) for adapter, each in results if each["status"] != "passed"] == []
    assert done.returncode == 0, done.stderr
    assert len(results) == len(merged["reports"]) * len(merged["cases"])
    implementations = {report["implementation"].split()[0] for report in merged["reports"]}
    assert implementations >= {"wgpu-py", "Firefox"}
    assert implementations & {"Chrome", "Edge"}
    assert all(verdict == "passed" for name, verdict in merged["cases"].items() if "QLinearConv" in name)


async def requantize_naively(sums: Array, scales: Array) -> Array:
    """What a first attempt at QLinearConv's last step looks like: the multiplier is worked out in WGSL."""
    from onnx_wgsl.dtypes import uint8
    from onnx_wgsl.kernels import generate, template_from

    source = """
        fn element(i: u32) -> u32 {
          let multiplier = scales_get(0u) * scales_get(1u) / scales_get(2u);
          return u32(clamp(round(f32(sums_get(i)) * multiplier) + 10.0, 0.0, 255.0));
        }
    """
    await ow.connect()
    reads = {"sums": ow.Tensor(sums), "scales": ow.Tensor(scales)}
    return await generate(template_from(source), sums.shape, uint8, reads=reads).numpy_async()


def test_naive_requantization_fails_exactly_where_subnormals_are_flushed(site: Path) -> None:
    (draft,) = (draft for draft in read_cases(suites.OWN_FIXTURES) if draft.name.endswith("Conv/subnormal_scales"))
    case = draft.resolve()
    feeds, expected = case.runs[0].feeds, case.runs[0].expected["y"]
    sums, scales = feeds["x"].astype(np.int32), np.stack([feeds[f"{name}_scale"] for name in "xwy"])

    flushes = {}
    for backend in [*native_backends(), *browser_backends(site)]:
        with backend.open() as call:
            report = call(start_report, SCHEDULES)
            ordinary = call(requantize_naively, sums, np.ones(3, np.float32))
            subnormal = call(requantize_naively, sums, scales)
            ours = call(run_case, case)
        flushes[report.adapter] = report.traits["Subnormals in division: 1e-40 / 1e-40"] != "kept"
        assert compare("y", ordinary, expected.value, expected.tolerance) is None, backend.name
        assert bool(compare("y", subnormal, expected.value, expected.tolerance)) == flushes[report.adapter], (
            backend.name
        )
        assert ours.status == "passed", f"{backend.name}: {ours.message}"
        if "Mesa 22." in report.adapter:
            assert not flushes[report.adapter]
            assert report.traits["Loop limit"] == "cut short at 65,535"
        if "swiftshader" in report.adapter:
            assert flushes[report.adapter]
            assert (report.traits["tanh(100)"], report.traits["Subgroup width"]) == ("NaN", "4")
    assert len(flushes) > 1


def test_a_crash_costs_one_case() -> None:
    native = native_backends()[0]

    @contextmanager
    def open_fragile() -> Iterator[Any]:
        with native.open() as call:
            yield lambda run, what, *rest: call(os._exit, 1) if what is cases[0] else call(run, what, *rest)

    cases = [node_case(name, "Relu", [np.float32([-1, 1])]).resolve() for name in ("crashes", "follows")]
    first, second = Backend("fragile", open_fragile).run(cases, SCHEDULES, lambda _: None).results
    assert (first.status, second.status) == ("failed", "passed")
    assert "crashed" in first.message


@pytest.fixture(scope="module")
def harness(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """The URL of a harness with a right case and a wrong one, in a worker that has no JSPI."""
    x = np.float32([-1, 2, 3])
    drafts = [node_case("right", "Relu", [x]), node_case(MARKUP, "Relu", [x], expected=np.float32([0, 2, 4]))]
    site = build(tmp_path_factory.mktemp("harness"), drafts)
    precompile(site)
    worker = site / "worker.js"
    worker.write_text("delete WebAssembly.Suspending; delete WebAssembly.promising;" + worker.read_text("utf-8"))
    with serve(site) as url:
        yield f"{url}harness.html"


def test_a_report_goes_from_the_harness_to_the_merged_page(harness: str, tmp_path: Path) -> None:
    with open_page(harness) as page:
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the report").click()
        download.value.save_as(tmp_path / "first.json")
        expect(page.locator("#tally")).to_contain_text("1 passed 1 failed")
        expect(page.locator("#results tr").first).to_contain_text(f"{MARKUP}y0[2]: got 3.0, want 4.0")
        expect(page.locator("#facts")).to_contain_text("Subnormals in division")

    other = json.loads((tmp_path / "first.json").read_bytes()) | {"adapter": MARKUP}
    other["results"][0]["digest"] = "other bits"
    other["shaders"] = {key: source + MARKUP for key, source in other["shaders"].items()}
    (tmp_path / "second.json").write_text(json.dumps(other))
    done = matrix("--report", tmp_path / "first.json", "--report", tmp_path / "second.json", "--output", tmp_path)
    assert done.returncode == 1, done.stderr
    assert json.loads((tmp_path / "matrix.json").read_bytes())["cases"] == {MARKUP: "failed", "right": "differs"}
    assert "exists" in matrix("--report", tmp_path / "matrix.json", "--output", tmp_path).stderr
    assert matrix("--report", tmp_path / "matrix.json", "--output", tmp_path / "again").stdout.count("1 failed") == 2

    with open_page((tmp_path / "matrix.html").as_uri()) as page:
        failure, differing = page.locator(".case").all()
        expect(differing).to_contain_text("passed A passed B")
        failure.get_by_text(MARKUP).first.click()
        expect(failure.locator("table").first).to_contain_text("[2]3.04.0")
        failure.get_by_text("WGSL of 1 kernel").first.click()
        expect(failure.locator("[data-shaders] pre")).to_contain_text("@compute")
        expect(page.locator("img")).to_have_count(0)
        page.get_by_label("Filter by name").fill("RIGHT")
        expect(failure).to_be_hidden()
        expect(differing).to_be_visible()


def test_the_harness_explains_a_missing_adapter(harness: str) -> None:
    with open_page(harness, args=["--disable-gpu"]) as page:
        expect(page.get_by_role("alert")).to_contain_text("offers no WebGPU adapter", timeout=120_000)


def test_a_file_that_is_not_a_report_is_named(tmp_path: Path) -> None:
    done = matrix("--report", suites.OWN_FIXTURES / "Add.json", "--output", tmp_path)
    assert done.returncode == 1
    assert "Add.json: not a report" in done.stderr
    assert "Traceback" not in done.stderr
