"""ResNet-18 with its real weights, against ONNX Runtime's CPU provider."""

import pytest

from benchmarks.reference import reference_outputs
from benchmarks.workloads._pictures import photographs
from benchmarks.workloads.resnet import WORKLOADS
from onnx_wgsl.tools.distance import relative_error


async def run(model, feeds):
    import onnx_wgsl as ow

    session = await ow.InferenceSession.create(model)
    outputs = await session.run_async(None, feeds)
    session.close()
    return outputs


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_resnet_matches(tab, workload):
    model, feeds = workload.model("real"), photographs("chelsea", size=(128, 96))
    (logits,), (expected,) = tab.call(run, model, feeds), reference_outputs(model, feeds)
    assert (logits.dtype, logits.shape) == (expected.dtype, expected.shape)
    assert relative_error(logits, expected) < workload.tolerance
