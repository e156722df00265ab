"""ONNX's own test runner, on a sample that covers each way of passing values. `suites/onnx_nodes.py` has them all."""

import unittest
import warnings

import numpy as np
import onnx.backend.test
from onnx import helper

import onnx_wgsl.backend

SAMPLE = [
    "conv_with_strides_padding",
    "cast_FLOAT_to_FLOAT8E4M3FN",
    "cast_INT4_to_INT8",
    "sequence_insert_at_back",
    "if_opt",
    "loop13_seq",
    "top_k",
]


def test_the_runner_drives_the_backend():
    with warnings.catch_warnings(action="ignore"):
        runner = onnx.backend.test.BackendTest(onnx_wgsl.backend, __name__)
    tests = runner.test_cases["OnnxBackendNodeModelTest"]
    result = unittest.TestResult()
    unittest.TestSuite(tests(f"test_{name}_cpu") for name in SAMPLE).run(result)
    assert (result.errors, result.failures, result.skipped, result.testsRun) == ([], [], [], len(SAMPLE))


def test_runs_one_node():
    outputs = onnx_wgsl.backend.run_node(helper.make_node("Neg", ["x"], ["y"]), [np.int32([1, -2])])
    assert outputs["y"].tolist() == [-1, 2]
