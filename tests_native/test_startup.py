"""Pyodide compiles every module on every visit, so a program must import only what it uses."""

import subprocess
import sys

from onnx_wgsl.ops.registry import INDEX

PRELUDE = "import sys, numpy as np, onnx_wgsl as ow\n"


def run(code):
    done = subprocess.run([sys.executable, "-c", PRELUDE + code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_an_operator_loads_its_own_family_and_nothing_for_models():
    at_import = run("print(*sys.modules)")
    assert not at_import & {"jinja2", "wgpu", "google.protobuf", "onnx_wgsl.session", "onnx_wgsl.ops.activation"}
    after_a_call = run("ow.ops.Relu(np.float32([1])).numpy(); print(*sys.modules)")
    assert not after_a_call & {"google.protobuf", "onnx_wgsl.session", "onnx_wgsl.passes"}
    families = {name for name in after_a_call if f'"{name.removeprefix("onnx_wgsl.ops.")}"' in INDEX.read_text()}
    assert {name for name in families if name.startswith("onnx_wgsl")} == {"onnx_wgsl.ops.activation"}


def test_a_family_that_loads_late_does_not_replace_a_users_operator():
    code = "ow.operator('Relu')(lambda x: x + 1); ow.ops.Elu; print(*ow.ops.Relu(np.float32([-5])).numpy())"
    assert run(code) == {"-4.0"}
