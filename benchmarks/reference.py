"""Right answers, from ONNX Runtime's CPU provider."""

import onnxruntime

from .trial import Array, Feeds, Trial
from .workloads import Weights, Workload


def reference_outputs(model: bytes, feeds: Feeds) -> list[Array]:
    options = onnxruntime.SessionOptions()
    # Otherwise sums of uint8 x int8 products saturate on x86 processors without VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return list(onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).run(None, feeds))


def prepare(workload: Workload, weights: Weights) -> Trial:
    model, feeds = workload.model(weights), workload.feeds()
    return Trial(workload.name, model, feeds, reference_outputs(model, feeds), workload.tolerance)
