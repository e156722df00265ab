"""From ONNX bytes to a graph, without the `onnx` package."""
