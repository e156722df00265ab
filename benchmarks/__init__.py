"""Races against ONNX Runtime's WebGPU provider. docs/performance.md has the method."""
