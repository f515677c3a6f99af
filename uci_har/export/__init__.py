"""A model for other programs: ONNX, C, or MXNet's own files."""
