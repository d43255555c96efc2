"""A stage is sent only what it reads, and a value that several read is sent as one object."""

from plait import NodeArg
from plait.ray._wiring import Ports, Step, Wiring


def part(inputs, outputs):
    ports = ([NodeArg(name, "tensor(float)", ()) for name in side] for side in (inputs, outputs))
    return Ports(*ports, ["x", "m"], ["y", "e", "z"])


WIRING = Wiring([part("x", "eabcd"), part("abdm", "zf"), part("xbcfe", "y")])


def test_values_are_grouped_by_their_readers():
    ec, ad, b, f = ("e", "c"), ("a", "d"), ("b",), ("f",)
    assert WIRING.route(["y", "e"]) == [
        Step(0, ["x"], [], list("eabcd"), ["e"], [ec, ad, b]),
        Step(1, ["m"], [ad, b], ["f"], [], [f]),
        Step(2, ["x"], [f, ec, b], ["y"], ["y"], []),
    ]


def test_what_no_output_needs_is_neither_computed_nor_sent():
    abd = ("a", "b", "d")
    assert WIRING.route(["z"]) == [
        Step(0, ["x"], [], list(abd), [], [abd]),
        Step(1, ["m"], [abd], ["z"], ["z"], []),
    ]
