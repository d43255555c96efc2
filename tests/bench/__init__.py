"""Plait beside ONNX Runtime on real models. Run it with `make bench`."""
