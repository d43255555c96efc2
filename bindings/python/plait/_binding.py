"""Inputs and outputs that stay where a program puts them, from run to run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from plait._buffer import CPU, Buffer, device_name
from plait._errors import InvalidArgumentError
from plait._run_options import RunOptions
from plait._value import OrtValue, describe

if TYPE_CHECKING:
    from plait._session import InferenceSession


class IOBinding:
    """The inputs and outputs of InferenceSession.run_with_iobinding. It serves one run at a time.

    A run reads what the bound memory holds then. Binding a name again replaces its value.
    """

    def __init__(self, session: "InferenceSession") -> None:
        self._inputs: dict[str, object] = {}
        # For each output, the value to write into, or the device of a new one in each run.
        self._targets: dict[str, OrtValue | str] = {}
        self._outputs: dict[str, OrtValue] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: object) -> None:
        """Binds an array, or anything else that InferenceSession.run takes."""
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        """Binds a value, on any device."""
        self._inputs[name] = _checked(ortvalue)

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        """Binds dense, row-major memory by its address. The caller keeps it alive."""
        device = device_name(device_type, device_id)
        self._inputs[name] = _at(buffer_ptr, device, element_type, shape)

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Asks for an output on a device: a new value from each run, or else at `buffer_ptr`."""
        device = device_name(device_type, device_id)
        if buffer_ptr is None:
            self._targets[name], self._outputs[name] = device, OrtValue(None)
        elif element_type is None or shape is None:
            raise InvalidArgumentError(f'output "{name}": buffer_ptr needs element_type and shape')
        else:
            self.bind_ortvalue_output(name, _at(buffer_ptr, device, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        """Asks for an output in a tensor of numbers, which has the result's type and shape."""
        if not _checked(ortvalue)._numbers().writable:
            raise InvalidArgumentError(f'output "{name}": the value is read-only')
        self._targets[name] = self._outputs[name] = ortvalue

    def get_outputs(self) -> list[OrtValue]:
        """Returns the outputs of the last run, in the order in which they were bound."""
        return list(self._outputs.values())

    def copy_outputs_to_cpu(self) -> list[Any]:
        """Returns copies of the outputs, as InferenceSession.run would give them."""
        return [
            each.numpy().copy() if each.is_tensor() else each._contents
            for each in self.get_outputs()
        ]

    def clear_binding_inputs(self) -> None:
        """Forgets the inputs."""
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        """Forgets the outputs."""
        self._targets.clear()
        self._outputs.clear()

    def synchronize_inputs(self) -> None:
        """Does nothing: a run starts after the work on the session's stream, or the default one."""

    def synchronize_outputs(self) -> None:
        """Does nothing: a run has ended on its device when it returns."""

    def _run(self, session: "InferenceSession", run_options: RunOptions | None) -> None:
        if not self._targets:
            raise InvalidArgumentError("no output is bound: call bind_output")
        targets = dict(self._targets)
        places = [self._place(target) for target in targets.values()]
        results = session._run_values(list(targets), self._inputs, run_options, places)
        for (name, target), place, result in zip(targets.items(), places, results, strict=True):
            if isinstance(target, str):
                self._outputs[name] = result
            elif isinstance(place, str):
                target.update_inplace(result)

    def _place(self, target: OrtValue | str) -> Buffer | str:
        if isinstance(target, str):
            return target
        # A run cannot write over what it reads, so such a result is copied there afterwards.
        buffer = target._numbers()
        shared = any(_shares(each, buffer) for each in self._inputs.values())
        return buffer.device if shared else buffer


def _at(address: int, device: str, element_type: DTypeLike | int, shape: Sequence[int]) -> OrtValue:
    buffer = describe(element_type, shape, address, device)
    if buffer.address <= 0 and buffer.size:
        raise InvalidArgumentError(f"buffer_ptr is {address}, expected the address of a {buffer}")
    return OrtValue(buffer)


def _shares(value: object, buffer: Buffer) -> bool:
    if isinstance(value, OrtValue):
        return value._is_numeric() and value._numbers().overlaps(buffer)
    return (
        isinstance(value, np.ndarray)
        and buffer.device == CPU
        and np.may_share_memory(value, buffer.bytes())
    )


def _checked(value: OrtValue) -> OrtValue:
    if not isinstance(value, OrtValue):
        raise TypeError(f"ortvalue is a {type(value).__name__}, expected a plait.OrtValue")
    return value
