"""A .tflite model whose signatures share a variable. Run as a program, it writes the copy that the
tests of C, Go and Rust open.

    add(plus, minus) -> change, total   The total starts at 10. This is also the main graph.
    read() -> halves                    The total as int8, with scale 0.5 and zero point -3
    decode(codes) -> values             int8 [1, 2], with scales 0.25 and 4 along axis 1
"""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from material import ROOT
from tflite_models import Graph, Tensor, Writer, constant, fed, op, pack

PATH = ROOT / "tests" / "testdata" / "account.tflite"


def number(value):
    return np.float32([[value]])


def _handle():
    return op("VAR_HANDLE", out=Tensor("RESOURCE", shape=()), sharedName="total")


def _result(name, *inputs):
    return op(name, *inputs, out=Tensor(shape=(1, 1)))


class _SigningWriter(Writer):
    def sign(self, name, graph, inputs, outputs):
        def aliases(tensors):
            return [schema.TensorMapT(key, graph.tensors.index(x)) for key, x in tensors.items()]

        index = self.option(graph)
        self.model.subgraphs += map(self._subgraph, self.graphs[len(self.model.subgraphs) :])
        signature = schema.SignatureDefT(aliases(inputs), aliases(outputs), name, index)
        self.model.signatureDefs = [*(self.model.signatureDefs or ()), signature]


def write():
    start = Graph(op("ASSIGN_VARIABLE", _handle(), constant(number(10)), out=[]))

    once, handle = op("CALL_ONCE", out=[], initSubgraphIndex=start), _handle()
    plus, minus = fed(number(0)), fed(number(0))
    change = _result("SUB", plus, minus)
    total = _result("ADD", _result("READ_VARIABLE", handle), change)
    assign = op("ASSIGN_VARIABLE", handle, total, out=[])
    add = Graph(once, total, change, assign, inputs=[minus, plus])

    once = op("CALL_ONCE", out=[], initSubgraphIndex=start)
    halves = Tensor(np.int8, 0.5, -3, shape=(1, 1))
    read = Graph(once, op("QUANTIZE", _result("READ_VARIABLE", _handle()), out=halves))

    codes = fed(np.int8([[0, 0]]), [0.25, 4], [1, -2], axis=1)
    values = op("DEQUANTIZE", codes, out=Tensor(shape=(1, 2)))
    decode = Graph(values)

    writer = _SigningWriter(add)
    writer.sign("add", add, {"plus": plus, "minus": minus}, {"change": change, "total": total})
    writer.sign("read", read, {}, {"halves": halves})
    writer.sign("decode", decode, {"codes": codes}, {"values": values})
    return pack(writer.model)


if __name__ == "__main__":
    PATH.write_bytes(write())
