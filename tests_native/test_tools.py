"""Profiling, tuning and inspecting, from Python."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl import tools
from onnx_wgsl.context import holding
from onnx_wgsl.kernels.choosing import chooser
from onnx_wgsl.model.graph import ValueInfo
from onnx_wgsl.runtime import store
from onnx_wgsl.runtime.schedules import SCHEDULES, Tile
from onnx_wgsl.tools import stopwatch, tuning
from tests_native.models import model, normal

W = normal(256, 8, seed=1)
FEEDS = {"x": normal(5, 256)}
CEILINGS = tools.Ceilings(1e10, 1e11)
LAYER = model(
    "(float[n, 256] x) => (float[n, 8] y) { [product] h = MatMul(x, w) [relu] a = Relu(h) [soft] y = Softmax(a) }", w=W
)


@pytest.mark.parametrize(("baseline", "method"), [(False, "timestamps"), (True, "submissions")])
def test_a_profile_covers_each_kernel(baseline, method):
    ow.configure(baseline=baseline, schedule="software")
    session = ow.InferenceSession(LAYER)
    method = method if "timestamp-query" in session.gpu.adapter.features else "submissions"
    result = tools.profile(session, FEEDS, runs=2, ceilings=CEILINGS)
    product, softmax = result.kernels
    assert (result.method, product.calls) == (method, 1)
    assert (product.kernel.nodes, softmax.kernel.nodes) == (("MatMul 'product'", "Relu 'relu'"), ("Softmax 'soft'",))
    assert product.arithmetic_share == pytest.approx(5 * 256 * 8 / product.seconds / 1e11)
    assert product.bandwidth_share == pytest.approx((5 * 256 + 256 * 8 + 5 * 8) * 4 / product.seconds / 1e10)
    first, second = (it for it in json.loads(json.dumps(result.trace()))["traceEvents"] if it["ph"] == "X")
    assert (first["name"], second["ts"]) == ("MatMul 'product', Relu 'relu'", first["dur"])


def test_timestamps_that_stand_still_are_reported(monkeypatch):
    rig_clock(monkeypatch, lambda _: 0.0)
    with pytest.raises(ow.DeviceError, match="stand still"):
        asyncio.run(tools.measure_ceilings())


def test_timed_runs_give_the_same_results_and_join_the_parts_of_a_long_kernel(monkeypatch):
    ow.configure(schedule="software")
    gpu, feeds, results = ow.gpu(), {"x": normal(300, 256)}, []
    expected = ow.InferenceSession(LAYER).run(None, feeds)
    monkeypatch.setattr(gpu, "schedule", replace(gpu.schedule, piece=300 * 256))
    session = ow.InferenceSession(LAYER)
    session.run(None, {"x": feeds["x"] * 0})

    async def run():
        results.extend(await session.run_async(None, feeds))

    assert [span.kernel.name for span in asyncio.run(stopwatch.time_kernels(gpu, run))][:2] == ["product", "rows"]
    np.testing.assert_array_equal(results, expected)


def test_a_loops_body_is_counted_each_time_round():
    text = """(float[4] x) => (float[4] y) {
        y = Loop(turns, "", x)<body = body (int64 i, bool go, float[4] a) => (bool on, float[4] b) {
            on = Identity(go)
            [wave] b = Sin(a)
        }>
    }"""
    session = ow.InferenceSession(model(text, turns=np.int64(6)))
    result = tools.profile(session, {"x": normal(4)}, runs=2, ceilings=CEILINGS)
    assert sum(it.calls for it in result.kernels if "Sin 'wave'" in it.kernel.nodes) == 6


def test_inspection_places_each_node():
    text = """(float[n, 8] x) => (float[8, n] y) {
        [dead] unused = Exp(x)
        [sizes] shape = Shape(x)
        [weights] wave = Sin(w)
        [sum] a = Add(x, wave)
        [same] b = Reshape(a, shape)
        [turn] y = Transpose(b)
    }"""
    found = tools.inspect(model(text, w=normal(30000, 8)), {"x": normal(30000, 8)})
    assert [it.place for it in found.nodes] == ["merged", "host", "once", "gpu", "view", "view"]
    assert "Add 'sum'" in found.kernels[found.nodes[3].kernels[0] - 1].nodes
    assert 960_000 <= found.weight_bytes < 1_000_000
    assert found.peak_bytes >= 3 * 960_000


def test_random_feeds_follow_the_sizes_of_given_ones():
    text = "(float[n, 3] x, int64[n, k] ids, uint8[m] raw) => (float[n, 3] y) { y = Relu(x) }"
    inputs = ow.InferenceSession(model(text)).get_inputs()
    feeds, again = (tools.random_feeds(inputs, given={"x": normal(7, 3)}, sizes={"k": 2}) for _ in range(2))
    assert [(it.shape, it.dtype) for it in feeds.values()] == [((7, 3), "float32"), ((7, 2), "int64"), ((1,), "uint8")]
    assert set(feeds["ids"].flat) == {0, 1}
    np.testing.assert_equal(feeds, again)
    with pytest.raises(ow.InputError, match="no shape for the input 'x'"):
        tools.random_feeds([ValueInfo("x", "tensor(float)", dtype=inputs[0].dtype)])


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    """With an empty store, and few tiles to try."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(tuning, "TILES_TRIED", 3)
    ow.configure(schedule="hardware")
    monkeypatch.setattr(ow.gpu(), "tuned", {})
    return ow.gpu()


def rig_clock(monkeypatch, seconds):
    """`seconds(kernels)` stands in for the time of a candidate."""

    async def rigged(job):
        with ow.watch() as kernels:
            await job.run()
        return seconds(kernels)

    monkeypatch.setattr(stopwatch.Job, "seconds", rigged)


def kernels_of_layer():
    session = ow.InferenceSession(LAYER)
    with ow.watch() as kernels:
        (y,) = session.run(None, FEEDS)
    powers = np.exp(np.maximum(FEEDS["x"].astype(float) @ W, 0))
    np.testing.assert_allclose(y, powers / powers.sum(1, keepdims=True), atol=1e-4)
    return [it.source for it in kernels if it.name == "product"]


def test_a_clear_winner_is_stored_and_used_by_the_next_program(gpu, monkeypatch, tmp_path):
    default = kernels_of_layer()
    seen = []
    rig_clock(monkeypatch, lambda kernels: seen.append(kernels) or (2.0 if kernels == seen[0] else 1.0))
    (outcome,) = tools.tune(LAYER, FEEDS).outcomes
    assert (outcome.nodes, outcome.rejected) == (["MatMul 'product'"], [])
    assert outcome.chosen.tile != outcome.default.tile
    assert kernels_of_layer() != default

    def next_program(setting):
        monkeypatch.setenv("ONNX_WGSL_TUNING", setting)
        code = "import onnx_wgsl as ow; ow.configure(schedule='hardware'); print(ow.gpu().tuned)"
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip()

    assert next_program("") == str({outcome.product: outcome.chosen})
    assert next_program("off") == "{}"


def test_a_narrow_winner_is_not_kept(gpu, monkeypatch):
    seen = []
    rig_clock(monkeypatch, lambda kernels: seen.append(kernels) or (1.05 if kernels == seen[0] else 1.0))
    (outcome,) = tools.tune(LAYER, FEEDS).outcomes
    assert outcome.chosen == outcome.default
    assert gpu.tuned == asyncio.run(store.load(gpu)) == {}


def test_a_candidate_that_leaves_out_results_is_rejected(gpu, monkeypatch):
    broken = Tile(1, 1, 1, rows=1, columns=6, cost=0)  # The template takes columns in fours.
    monkeypatch.setattr(gpu, "schedule", replace(gpu.schedule, candidates=(broken,)))
    (outcome,) = tools.tune(LAYER, FEEDS, save=False).outcomes
    assert outcome.rejected == [f"{broken.name}: its result differs"]
    assert outcome.chosen.tile != broken


def test_each_kind_of_product_can_be_checked_exactly(gpu, monkeypatch):
    text = """(float16[1, 6, 9, 9] x, uint8[3, 40] codes, float[70, 64] rows) => (float16 y, int32 sums, float z) {
        y = Conv<pads = [1, 1, 1, 1]>(x, filters)
        sums = MatMulInteger(codes, table, zero)
        z = com.microsoft.MatMulNBits<K = 64, N = 8, bits = 4, block_size = 32>(rows, packed, scales)
    }"""
    rng = np.random.default_rng(0)
    source = model(
        text,
        filters=normal(5, 6, 3, 3).astype(np.float16),
        table=rng.integers(-128, 128, (40, 8), np.int8),
        zero=np.uint8(7),
        packed=rng.integers(0, 256, (8, 2, 16), np.uint8),
        scales=normal(16),
    )
    monkeypatch.setattr(tuning, "TILES_TRIED", 2)
    rig_clock(monkeypatch, len)
    outcomes = tools.tune(source, tools.random_feeds(ow.InferenceSession(source).get_inputs()), save=False).outcomes
    assert [(it.tried > 1, it.rejected) for it in outcomes] == [(True, [])] * 3


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("seed", range(6))
def test_winograd_is_as_close_as_the_direct_sum(schedule, seed):
    ow.configure(schedule=schedule, poison=True)
    rng = np.random.default_rng(seed)
    kind, dtype, limit = ("float16", np.float16, 2e-3) if seed == 5 else ("float", np.float32, 2e-6)
    channels, filters = 4 * rng.integers(2, 12, 2)
    pads = rng.integers(0, 3, 4).tolist()
    w, bias = normal(filters, channels, 3, 3).astype(dtype), normal(filters).astype(dtype)
    text = f"({kind}[n, c, h, k] x) => ({kind} y) {{ sums = Conv<pads = {pads}>(x, w, bias)\ny = Relu(sums) }}"
    session = ow.InferenceSession(model(text, w=w, bias=bias))
    for images in (1, 3):
        x = normal(images, channels, *rng.integers(3, 20, 2)).astype(dtype)
        with holding(chooser, lambda rule, _: store.Choice(rule(SCHEDULES[schedule]), 64, True)), ow.watch() as kernels:
            (y,) = session.run(None, {"x": x})
        padded = np.pad(x.astype(float), [(0, 0), (0, 0), pads[::2], pads[1::2]])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
        want = np.maximum(np.einsum("nchwij,fcij->nfhw", windows, w.astype(float)) + bias[:, None, None], 0)
        np.testing.assert_allclose(y, want, rtol=0, atol=limit * want.max())
        assert [kernel.name for kernel in kernels].count("winograd") == 2


def test_winograd_is_tried_checked_stored_and_used(gpu, monkeypatch):
    source = model(
        "(float[1, 16, 9, 8] x) => (float y) { y = Conv<pads = [1, 1, 1, 1]>(x, w) }", w=normal(12, 16, 3, 3)
    )
    feeds = {"x": normal(1, 16, 9, 8)}
    (direct,) = ow.InferenceSession(source).run(None, feeds)
    rig_clock(monkeypatch, lambda kernels: 1.0 if any(it.name == "winograd" for it in kernels) else 2.0)
    assert not tools.tune(source, feeds, allow_winograd=False).outcomes[0].chosen.winograd
    (outcome,) = tools.tune(source, feeds).outcomes
    assert (outcome.chosen.winograd, outcome.rejected) == (True, [])
    assert asyncio.run(store.load(gpu)) == {outcome.product: outcome.chosen}
    with ow.watch() as kernels:
        np.testing.assert_allclose(ow.InferenceSession(source).run(None, feeds)[0], direct, atol=1e-4)
    assert "winograd" in [kernel.name for kernel in kernels]


@pytest.mark.parametrize("tile", [it for each in SCHEDULES.values() for it in each.candidates], ids=lambda it: it.name)
def test_every_candidate_is_right_within_the_default_limits(tile):
    ow.configure(baseline=True, schedule="hardware")
    rng = np.random.default_rng(0)
    a, b = rng.integers(-3, 4, (133, 532)).astype(np.float32), rng.integers(-3, 4, (532, 68)).astype(np.float32)
    session = ow.InferenceSession(model("(float[m, k] a, float[k, n] b) => (float[m, n] y) { y = MatMul(a, b) }"))
    with holding(chooser, lambda *_: store.Choice(tile, 2048)):
        np.testing.assert_array_equal(session.run(None, {"a": a, "b": b})[0], a @ b)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda text: text[:40], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 2"),
        (lambda text: text.replace('"adapter": "', '"adapter": "Other'), "another adapter"),
        (lambda text: text.replace('"tile": "', '"tile": "9'), "does not offer"),
        (lambda text: text.replace('"busy_groups": 8', '"busy_groups": -8'), "does not offer"),
    ],
)
def test_an_unusable_store_is_ignored_with_a_warning(gpu, tmp_path, spoil, reason):
    choices = {"a product": store.Choice(gpu.schedule.tiles[0], 8)}
    asyncio.run(store.save(gpu, choices))
    assert asyncio.run(store.load(gpu)) == choices
    (path,) = (tmp_path / "onnx-wgsl").iterdir()
    path.write_text(spoil(path.read_text()))
    with pytest.warns(ow.TuningWarning, match=reason):
        assert asyncio.run(store.load(gpu)) == {}
