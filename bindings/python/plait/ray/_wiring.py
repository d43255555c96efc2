"""Which stages a run needs, and what goes between them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from plait._errors import InvalidArgumentError
from plait._ports import NodeArg
from plait._types import parse

Parcel = tuple[str, ...]
"""The names of values that travel as one object, since the same stages read them all."""


class Ports(NamedTuple):
    """What a part says of itself, and of the whole model."""

    inputs: list[NodeArg]
    outputs: list[NodeArg]
    model_inputs: list[str]
    model_outputs: list[str]


class Step(NamedTuple):
    """One stage's share of a run."""

    stage: int
    feeds: list[str]
    """The model's inputs that it reads."""
    takes: list[Parcel]
    outputs: list[str]
    """All that it computes, in the part's order, which is that of the plan made on opening."""
    returns: list[str]
    """Those for the caller."""
    sends: list[Parcel]


class Wiring:
    """The ports of a model's parts, joined by name."""

    def __init__(self, parts: Sequence[Ports]) -> None:
        self._parts = parts
        taken = {port.name: port for part in reversed(parts) for port in part.inputs}
        given = {port.name: port for part in parts for port in part.outputs}
        self.inputs = {name: taken[name] for name in parts[0].model_inputs}
        self.types = {name: parse(port.type) for name, port in self.inputs.items()}
        self.outputs = [given[name] for name in parts[0].model_outputs]

    def output_names(self, asked: Sequence[str] | None) -> list[str]:
        """Returns the outputs that a run gives."""
        if isinstance(asked, str):
            raise TypeError(f"output_names is a str, expected a list such as [{asked!r}]")
        known = [port.name for port in self.outputs]
        names = list(asked or ())
        for name in names:
            if name not in known:
                raise InvalidArgumentError(f'unknown output "{name}": the model has {_list(known)}')
        return names or known

    def check(self, feed: Mapping[str, Any]) -> None:
        """Refuses wrong names, which no single stage could tell."""
        if not isinstance(feed, Mapping):
            raise TypeError(f"input_feed is a {type(feed).__name__}, expected a dict by name")
        for name in feed:
            if name not in self.inputs:
                raise InvalidArgumentError(
                    f'unknown input "{name}": the pipeline takes {_list(self.inputs)}'
                )
        for name, port in self.inputs.items():
            if name not in feed and not port.type.startswith("optional"):
                raise InvalidArgumentError(
                    f'input "{name}" is missing: the pipeline takes {_list(self.inputs)}'
                )

    def route(self, names: Sequence[str]) -> list[Step]:
        """Returns the steps that some outputs need, in order."""
        readers: dict[str, tuple[int, ...]] = defaultdict(tuple)
        steps: list[Step] = []
        for stage, part in reversed(list(enumerate(self._parts))):
            outputs = [p.name for p in part.outputs if p.name in names or p.name in readers]
            if not outputs:
                continue
            parcels: dict[tuple[int, ...], Parcel] = defaultdict(tuple)
            for name in filter(readers.__contains__, outputs):
                parcels[readers[name]] += (name,)
            for later in steps:
                later.takes.extend(each for to, each in parcels.items() if later.stage in to)
            feeds = []
            for port in part.inputs:
                if port.name in self.inputs:
                    feeds.append(port.name)
                else:
                    readers[port.name] += (stage,)
            returns = [name for name in outputs if name in names]
            steps.insert(0, Step(stage, feeds, [], outputs, returns, list(parcels.values())))
        return steps


def _list(names: Iterable[str]) -> str:
    return json.dumps(list(names), ensure_ascii=False)
