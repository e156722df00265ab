"""Run one suite on every WebGPU implementation at hand, and show where they differ."""
