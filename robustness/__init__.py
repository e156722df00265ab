"""Checks that the answer is right or an `ow.Error`, written once to run natively and under Pyodide.

`bad_input`, `limits` and `lifetime` hold the checks that the tests run. `fuzzing` and `endurance` take a size, which is
small in the tests and large under `scripts/soak`. Only `places`, `mutation` and `__main__` need `onnx` or a host.
"""
