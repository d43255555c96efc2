"""Holds seeded single-node models against ONNX's reference evaluator.

PLAIT_SWEEP_CASES sets how many are drawn for each operator.
"""

import os

import pytest

from sweep import GENERATORS, Draw, hold

CASES = int(os.environ.get("PLAIT_SWEEP_CASES", "24"))


@pytest.mark.parametrize("op", sorted(GENERATORS))
def test_agrees_with_the_reference(op):
    for index in range(CASES):
        hold(Draw(op, index).case())
