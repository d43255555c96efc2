"""Plait as a back end of ONNX, for `onnx.backend.test`. Only this module needs the onnx package."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend.base import Backend, BackendRep, namedtupledict

import plait

__all__ = ["is_compatible", "prepare", "run_model", "run_node", "supports_device"]


class _Prepared(BackendRep):
    def __init__(self, session: plait.InferenceSession) -> None:
        self._session = session
        self._outputs = namedtupledict("Outputs", [port.name for port in session.get_outputs()])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a dict by name, a list in the model's order, or the only input's array.

        The results may be looked up by position or by name.
        """
        if not isinstance(inputs, Mapping):
            inputs = _by_name([port.name for port in self._session.get_inputs()], inputs)
        return self._outputs(*self._session.run(None, inputs))


class _Backend(Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        """Returns whether the device is "CPU"."""
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> _Prepared:
        """Opens a model, with `sess_options` if they are given. Its `run` takes the inputs."""
        if not cls.supports_device(device):
            raise plait.UnsupportedError(f'device "{device}": Plait has only "CPU"')
        options = kwargs.get("sess_options")
        return _Prepared(plait.InferenceSession(model.SerializeToString(), options))

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        """Returns whether Plait has all that a model needs."""
        try:
            cls.prepare(model, device, **kwargs)
        except plait.UnsupportedError:
            return False
        return True

    @classmethod
    def run_model(
        cls, model: onnx.ModelProto, inputs: Any, device: str = "CPU", **kwargs: Any
    ) -> tuple[Any, ...]:
        """Opens a model, and runs it once."""
        return cls.prepare(model, device, **kwargs).run(inputs)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs a node on arrays, or lists of them for sequences, one for each input that it has.

        Its domain is at `opset_version`, or else at the operator's newest.
        """
        if not isinstance(inputs, Mapping):
            inputs = _by_name([name for name in node.input if name], inputs)
        graph = helper.make_graph(
            [node],
            "node",
            [helper.make_value_info(name, _type_of(value)) for name, value in inputs.items()],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        version = kwargs.get("opset_version", 1)
        if "opset_version" not in kwargs and onnx.defs.has(node.op_type, node.domain):
            version = onnx.defs.get_schema(node.op_type, node.domain).since_version
        versions = {"": onnx.defs.onnx_opset_version(), node.domain: version}
        opsets = [helper.make_opsetid(*each) for each in versions.items()]
        model = helper.make_model(graph, opset_imports=opsets)
        return cls.run_model(model, inputs, device, **kwargs)


def _by_name(names: list[str], inputs: Any) -> dict[str, Any]:
    if not isinstance(inputs, (list, tuple)):
        inputs = [inputs]
    if len(inputs) > len(names):
        raise plait.InvalidArgumentError(f"got {len(inputs)} inputs, expected {names}")
    return dict(zip(names, inputs, strict=False))


def _type_of(value: Any) -> onnx.TypeProto:
    if isinstance(value, list):
        item = _type_of(value[0] if value else np.float32(0))
        item.tensor_type.ClearField("shape")
        return helper.make_sequence_type_proto(item)
    array = np.asarray(value)
    dtype = np.dtype(object) if array.dtype.kind in "STU" else array.dtype
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(dtype), array.shape)


is_compatible = _Backend.is_compatible
prepare = _Backend.prepare
run_model = _Backend.run_model
run_node = _Backend.run_node
supports_device = _Backend.supports_device
