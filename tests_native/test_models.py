"""MiniLM with its real weights, and a seeded decoder built like SmolLM2, against ONNX Runtime's CPU provider."""

import numpy as np
import pytest

import onnx_wgsl as ow
from benchmarks.reference import reference_outputs, reference_session
from benchmarks.tasks import TASKS
from benchmarks.workloads import minilm
from benchmarks.workloads._decoder import SMALL
from examples.chat import Conversation
from onnx_wgsl.execution.recording import Recording
from onnx_wgsl.tools.departure import first_departure
from onnx_wgsl.tools.distance import relative_error
from tests_native.models import model as small_model
from tests_native.models import normal

SCHEDULES = pytest.mark.parametrize("schedule", ["hardware", "software"])


@SCHEDULES
@pytest.mark.parametrize("workload", minilm.WORKLOADS, ids=lambda workload: workload.name)
def test_minilm_matches_and_a_new_length_compiles_nothing(workload, schedule):
    ow.configure(schedule=schedule, baseline=workload.baseline)
    model = workload.model("real")
    reference = reference_session(model)
    with ow.InferenceSession(model) as session:
        shaders = []
        for length in (128, 124):
            feeds = minilm.tokens(length)
            session.run(None, feeds)
            with ow.watch() as kernels:
                (got,) = session.run(None, feeds)
            assert workload.measure(got, reference.run(None, feeds)[0]) < workload.tolerance
            assert len(kernels) <= minilm.MOST_DISPATCHES[workload.name]
            shaders.append({kernel.shader for kernel in kernels})
    assert shaders[1] <= shaders[0]


def test_minilm_in_int8_matches_node_by_node():
    assert first_departure(minilm.INT8.model("real"), minilm.tokens(12)) is None


def test_minilm_in_int8_searches_by_meaning():
    assert "kitten" in TASKS[minilm.INT8.name].check(minilm.INT8.model("real"))


def likeliest_after(model, tokens):
    """From all the tokens at once, with no cache."""
    feeds = SMALL.feeds(past=0, new=len(tokens), capacity=0) | {"input_ids": np.array([tokens])}
    return reference_outputs(model, feeds)[0][0, -1].argmax()


@SCHEDULES
def test_decoding_replays_one_plan_and_appends_in_place(schedule, monkeypatch):
    ow.configure(schedule=schedule)
    model, tokens = SMALL.seeded(), [5, 70, 3, 41, 9]
    conversation = Conversation(ow.InferenceSession(model), SMALL.key_heads, SMALL.head_size, capacity=40)
    tokens.append(conversation.read(tokens))
    tokens.append(conversation.read(tokens[-1:]))
    buffers = [tensor.storage.buffer for tensor in conversation.cache.values()]
    monkeypatch.setattr(Recording, "build", lambda _: pytest.fail("a token recorded a plan"))
    while len(tokens) <= conversation.capacity:
        with ow.watch() as kernels:
            tokens.append(conversation.read(tokens[-1:]))
        assert len(kernels) <= 8 * SMALL.layers + 4  # Lengths, embedding, first norm and logits.
        assert tokens[-1] == likeliest_after(model, tokens[:-1])
    assert [tensor.storage.buffer for tensor in conversation.cache.values()] == buffers
    assert len(set(tokens)) > 10


@SCHEDULES
@pytest.mark.parametrize(("past", "new"), [(0, 19), (7, 1), (7, 6)])
def test_a_donated_cache_gives_the_same_logits_and_keeps_the_past(past, new, schedule):
    ow.configure(schedule=schedule)
    model, feeds = SMALL.seeded(), SMALL.feeds(past, new, capacity=32)
    cache = {name: ow.Tensor(feeds[name]) for name in SMALL.cache.inputs}
    logits, *present = ow.InferenceSession(model).run(None, feeds | cache, donate=cache)
    want_logits, *want_present = reference_outputs(model, feeds)
    assert relative_error(logits, want_logits) < 1e-4
    for got, want in zip(present, want_present, strict=True):
        assert relative_error(got[:, :, : past + new], want[:, :, : past + new]) < 1e-4


def test_a_very_large_weight_is_never_on_the_gpu_twice():
    weight, x = normal(256, 40_000), normal(1, 256)
    pool = ow.gpu().pool
    pool.trim()
    pool.tally.peak = before = pool.held
    with ow.InferenceSession(
        small_model("(float[1, 256] x) => (float[1, n] y) { y = MatMul(x, w) }", w=weight)
    ) as session:
        assert relative_error(session.run(None, {"x": x})[0], x @ weight) < 1e-5
    assert pool.peak - before < 1.1 * weight.nbytes
