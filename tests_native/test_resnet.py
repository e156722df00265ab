"""ResNet-18 with its real weights, against ONNX Runtime's CPU provider."""

import pytest

import onnx_wgsl as ow
from benchmarks.reference import reference_outputs
from benchmarks.workloads._pictures import photographs
from benchmarks.workloads.resnet import WORKLOADS
from onnx_wgsl.tools.distance import relative_error

CATS = range(281, 286)  # ImageNet's classes, from tabby to Egyptian.


@pytest.mark.parametrize("schedule", ["hardware", "software"])
@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_resnet_matches_at_two_sizes(workload, schedule):
    ow.configure(schedule=schedule)
    model = workload.model("real")
    session = ow.InferenceSession(model)
    cat = photographs("chelsea")
    for feeds in (cat, photographs("coffee", "rocket", "astronaut", size=(97, 70))):
        (logits,), (expected,) = session.run(None, feeds), reference_outputs(model, feeds)
        assert (logits.dtype, logits.shape) == (expected.dtype, expected.shape)
        assert relative_error(logits, expected) < workload.tolerance
    assert session.run(None, cat)[0].argmax() in CATS
    session.close()
