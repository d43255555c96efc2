"""A whole model in each of Ray Data's actors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

from plait._errors import InvalidArgumentError
from plait._inputs import from_numbers
from plait._opening import Source
from plait._options import SessionOptions
from plait._ports import NodeArg
from plait._providers import Provider
from plait._types import NUMERIC_NAMES, dtype_of, parse
from plait.ray._assigned import open_as_assigned


class Predictor:
    """A class for `Dataset.map_batches`. The rows of a batch lie along each port's first axis."""

    def __init__(
        self,
        model: "Source | ray.ObjectRef[bytes]",
        *,
        inputs: Mapping[str, str] | None = None,
        outputs: Mapping[str, str] | None = None,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
    ) -> None:
        """Opens a model: a path that every node has, or its bytes, which `ray.put` sends only once.

        `inputs` gives the column of each input that is not named as its column is. `outputs` picks
        the outputs, and gives the column of each. The session has a thread for each of the actor's
        CPUs and runs on its GPU, unless `sess_options` or `providers` say otherwise.
        """
        source = ray.get(model) if isinstance(model, ray.ObjectRef) else model
        self._session = open_as_assigned(source, sess_options, providers)
        ports = self._session.get_inputs()
        self._columns = {port.name: port.name for port in ports}
        for name in inputs or {}:
            if name not in self._columns:
                raise InvalidArgumentError(
                    f'unknown input "{name}": the model has {list(self._columns)}'
                )
        self._columns |= inputs or {}
        self._outputs = dict(outputs or {p.name: p.name for p in self._session.get_outputs()})
        if len(set(self._outputs.values())) < len(self._outputs):
            raise InvalidArgumentError(f"outputs is {self._outputs}, which names a column twice")

    def __call__(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the columns that the model does not read, and one for each output."""
        feed = {}
        for port in self._session.get_inputs():
            if (column := self._columns[port.name]) in batch:
                feed[port.name] = _as_input(f'column "{column}"', batch[column], port)
            elif not port.type.startswith("optional"):
                raise InvalidArgumentError(
                    f'input "{port.name}" has no column "{column}": the batch has {list(batch)}'
                )
        results = self._session.run(list(self._outputs), feed)

        rows = max((len(batch[name]) for name in batch), default=0)
        kept = {name: batch[name] for name in batch if name not in self._columns.values()}
        for (name, column), result in zip(self._outputs.items(), results, strict=True):
            if column in kept:
                raise InvalidArgumentError(
                    f'output "{name}" would replace the column "{column}": name another in outputs'
                )
            kept[column] = _as_column(name, result, rows)
        return kept


def _as_input(label: str, column: Any, port: NodeArg) -> Any:
    if port.type.startswith("seq"):
        return list(column)
    array = np.asarray(column)
    if port.type not in NUMERIC_NAMES:
        return array
    dtype = dtype_of(parse(port.type).code)
    if array.dtype == object:  # A column of lists comes as an array of arrays.
        if len(shapes := {np.shape(row) for row in array}) > 1:
            raise InvalidArgumentError(
                f"{label}: rows of shapes {min(shapes)} and {max(shapes)}: pad them to one"
            )
        array = np.array(array.tolist())
    # A table's numbers are as wide as its reader made them.
    return array if array.dtype == dtype else from_numbers(label, array, dtype)


def _as_column(name: str, result: Any, rows: int) -> NDArray[Any]:
    if isinstance(result, list):
        result = np.fromiter(result, object, len(result))
    if np.shape(result)[:1] != (rows,):
        raise InvalidArgumentError(
            f'output "{name}" has the shape {list(np.shape(result))}, for a batch of {rows} rows: '
            "leave it out of outputs"
        )
    return np.asarray(result)
