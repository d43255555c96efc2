"""Plait beside its rivals, on real models and on the scheduler. Run it with `make bench`."""
