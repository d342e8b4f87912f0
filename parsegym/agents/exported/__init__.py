"""The network ``fast`` as a few ONNX graphs, for parsing on a CPU. Nothing here needs torch."""
