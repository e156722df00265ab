"""Right answers, from ONNX Runtime's CPU provider."""

import onnxruntime

from onnx_wgsl.tools.departure import exact_model

from .trial import Array, Feeds, Model, Trial
from .workloads import Network, Weights, Workload


def reference_session(model: Model) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # Errors only.
    # Otherwise sums of uint8 x int8 products saturate on x86 processors without VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(exact_model(model).SerializeToString(), options, ["CPUExecutionProvider"])


def reference_outputs(model: Model, feeds: Feeds) -> list[Array]:
    return list(reference_session(model).run(None, feeds))


def prepare(workload: Workload, weights: Weights) -> Trial:
    it = workload if isinstance(workload, Network) else Network(**vars(workload), resized=None)
    model, feeds = it.model(weights), it.feeds()
    session = reference_session(model)
    if it.prompt:
        feeds |= dict(zip(it.cache.updates, session.run([*it.cache.updates.values()], it.prompt()), strict=True))
    expected = session.run(None, feeds)[: 1 if it.cache.inputs else None]
    return Trial(
        it.name,
        model,
        feeds,
        expected,
        it.tolerance,
        max(it.peer_tolerance, it.tolerance),
        it.measure,
        it.cache,
        it.baseline,
        it.operator,
    )
