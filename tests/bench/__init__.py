"""Plait beside ONNX Runtime, on real models and on the scheduler. Run it with `make bench`."""
