"""A model that is cut in three at known places, and tools to run it."""

import numpy as np
from onnx import numpy_helper

from tiny_models import parsed

WIDTH = 64


def relay():
    """A stage has each product. The last also reads x and `first`, which the second does not."""
    proto = parsed(f"""
        relay (float[batch, {WIDTH}] x, int64[n] index) =>
            (float[batch, {WIDTH}] y, float[batch, {WIDTH}] early, float[n, {WIDTH}] picked) {{
            first = MatMul (x, w0)
            early = Relu (first)
            second = MatMul (early, w1)
            picked = Gather (second, index)
            third = MatMul (second, w2)
            y = Sum (third, first, x)
        }}""")
    proto.graph.node[3].name = "pick"
    weights = np.random.default_rng(0).standard_normal((3, WIDTH, WIDTH), np.float32) / 8
    proto.graph.initializer.extend(
        numpy_helper.from_array(w, f"w{i}") for i, w in enumerate(weights)
    )
    return proto


def feed(seed, index=(0,)):
    """Returns a feed unlike any other seed's, whose size picks one of three ways to travel."""
    batch = 1 + seed % 4 if seed % 5 else 1000 if seed % 10 else 9000
    x = np.random.default_rng(seed).standard_normal((batch, WIDTH), np.float32)
    return {"x": x, "index": np.array(index)}
