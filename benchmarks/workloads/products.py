"""Matrix products and convolutions, at sizes from real networks."""

from ._single import feed, single, weight

WORKLOADS = [single("matmul 512x1024x512", "MatMul", [feed(512, 1024), weight(1024, 512)])]
