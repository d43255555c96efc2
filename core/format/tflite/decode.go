package tflite

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/tflite/internal/fbs"
)

// subgraph is a graph as the file has it. All its indices are of its own tensors.
type subgraph struct {
	index           int
	tensors         []*declaration
	inputs, outputs []int
	operators       []operator // in the order in which they run
	lowering        bool
}

// absent stands for an optional tensor that an operator is not given.
const absent = -1

type operator struct {
	opcode
	inputs, outputs, intermediates []int
	options                        fields
	customOptions                  []byte
}

func (r *reader) decode(model *fbs.Model) {
	for buffer := range flat.Tables(&r.Budget, model.BuffersLength(), model.Buffers) {
		r.buffers = append(r.buffers, r.bytes(buffer.DataBytes(), buffer.Offset(), buffer.Size()))
	}
	for code := range flat.Tables(&r.Budget, model.OpcodesLength(), model.Opcodes) {
		r.opcodes = append(r.opcodes, r.readOpcode(code))
	}
	for g := range flat.Tables(&r.Budget, model.SubgraphsLength(), model.Subgraphs) {
		r.subgraphs = append(r.subgraphs, r.decodeSubgraph(g))
	}
}

// bytes returns data that lies within the flatbuffer, or else after it, as in a file of over 2 GiB.
func (r *reader) bytes(within []byte, offset, size uint64) []byte {
	if offset <= 1 {
		return slices.Clip(within)
	}
	if length := uint64(len(r.file)); offset > length || size > length-offset {
		r.Fail(fmt.Errorf("the file is cut short: it has %d bytes, and should have %d from byte %d on", length, size, offset))
		return nil
	}
	return r.file[offset:][:size:size]
}

func (r *reader) decodeSubgraph(encoded *fbs.Subgraph) *subgraph {
	g := &subgraph{index: len(r.subgraphs), tensors: r.declarations(encoded)}
	indices := func(length int, at func(int) int32, least int) []int {
		list := r.int32s(length, at)
		for _, index := range list {
			if index < least || index >= len(g.tensors) {
				r.Fail(fmt.Errorf("the file is damaged: subgraph %d refers to tensor %d, and has %d", g.index, index, len(g.tensors)))
			}
		}
		return list
	}
	g.inputs = indices(encoded.InputsLength(), encoded.Inputs, 0)
	g.outputs = indices(encoded.OutputsLength(), encoded.Outputs, 0)
	for op := range flat.Tables(&r.Budget, encoded.OperatorsLength(), encoded.Operators) {
		if int(op.Opcode()) >= len(r.opcodes) {
			r.Fail(fmt.Errorf("the file is damaged: subgraph %d refers to opcode %d, and the file has %d", g.index, op.Opcode(), len(r.opcodes)))
			break
		}
		options := op.Options(nil)
		if options == nil {
			options = op.LaterOptions(nil)
		}
		g.operators = append(g.operators, operator{
			opcode:        r.opcodes[op.Opcode()],
			inputs:        indices(op.InputsLength(), op.Inputs, absent),
			outputs:       indices(op.OutputsLength(), op.Outputs, 0),
			intermediates: indices(op.IntermediatesLength(), op.Intermediates, 0),
			options:       r.fields(options),
			customOptions: r.bytes(op.CustomOptionsBytes(), op.CustomOptionsOffset(), op.CustomOptionsSize()),
		})
	}
	return g
}

func (r *reader) int32s(length int, at func(int) int32) []int {
	return widen(flat.Numbers(&r.Budget, length, at))
}

func widen[T uint8 | uint16 | int32 | int64](numbers []T) []int {
	ints := make([]int, len(numbers))
	for i, number := range numbers {
		ints[i] = int(number)
	}
	return ints
}
