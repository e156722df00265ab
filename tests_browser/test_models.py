"""MiniLM with its real weights, and a seeded decoder built like SmolLM2, against ONNX Runtime's CPU provider."""

import pytest

from benchmarks.reference import reference_outputs
from benchmarks.workloads import minilm
from benchmarks.workloads._decoder import SMALL
from onnx_wgsl.tools.distance import relative_error


async def run_each(url, runs):
    """For each set of feeds: the first output, and the shader of each dispatch."""
    import onnx_wgsl as ow

    results = []
    with await ow.InferenceSession.create(url) as session:
        for feeds in runs:
            await session.run_async(None, feeds)
            with ow.watch() as kernels:
                (output,) = await session.run_async(None, feeds)
            results.append((output, [kernel.source for kernel in kernels]))
    return results


@pytest.mark.parametrize("workload", [minilm.FLOAT32, minilm.INT8], ids=lambda workload: workload.name)
def test_minilm_matches_and_a_new_length_compiles_nothing(tab, workload):
    model, runs = workload.model("real"), [minilm.tokens(16), minilm.tokens(12)]
    results = tab.call(run_each, tab.publish(model, f"{workload.name}.onnx"), runs)
    for feeds, (got, shaders) in zip(runs, results, strict=True):
        assert workload.measure(got, reference_outputs(model, feeds)[0]) < workload.tolerance
        assert len(shaders) <= minilm.MOST_DISPATCHES[workload.name]
        assert set(shaders) <= set(results[0][1])


async def decode(model, feeds, names, prompt):
    """The logits of each token after the prompt, which are fed one at a time."""
    import numpy as np

    import onnx_wgsl as ow

    tokens, capacity = feeds["input_ids"], feeds[names[0]].shape[2]
    cache, rows, start = {name: ow.Tensor(feeds[name]) for name in names}, [], 0
    with await ow.InferenceSession.create(model) as session:
        for end in range(prompt, tokens.size + 1):
            step = {"input_ids": tokens[:, start:end], "attention_mask": (np.arange(capacity) < end)[None].astype("i8")}
            logits, *present = await session.run_async(None, step | cache, on_gpu=True, donate=names)
            cache, start = dict(zip(names, present, strict=True)), end
            rows.append(await logits.numpy_async())
    return np.concatenate(rows, axis=1)


def test_decoding_with_a_donated_cache_equals_one_pass(tab):
    model, feeds = SMALL.seeded(), SMALL.feeds(past=0, new=10, capacity=16)
    logits = tab.call(decode, model, feeds, SMALL.cache.inputs, prompt=6)
    assert relative_error(logits, reference_outputs(model, feeds)[0]) < 1e-4
