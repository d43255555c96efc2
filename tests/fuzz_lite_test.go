package tests

import (
	"maps"
	"slices"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest/files"
)

// These are seeds of .tflite and .circle files, with slots and codes as the schemas number them.

type (
	table  = files.Table
	int32s = []int32
)

// operand is a tensor of such a file, and its data if it is a constant.
type operand struct {
	table
	data []byte
}

func liteFloats(shape ...int32) operand { return operand{table: table{0: shape}} }

func liteCodes(shape ...int32) operand {
	return operand{table: table{0: shape, 1: byte(9), 4: table{2: []float32{0.5}, 3: []int64{0}}}}
}

func liteInts(elements ...int32) operand {
	return operand{table{0: int32s{int32(len(elements))}, 1: byte(2)}, tensor.Vector(elements...).Data}
}

// constant gives an operand data.
func (o operand) constant() operand {
	if o.data = []byte{0, 0, 0, 0x3f}; o.table[1] != nil {
		o.data = []byte{3}
	}
	for _, size := range o.table[0].(int32s) {
		o.data = slices.Repeat(o.data, int(size))
	}
	return o
}

// liteModel returns the file of one operator, whose last operand is its output.
func liteModel(identifier string, version int, opcode, options table, operands ...operand) []byte {
	buffers := []table{{}}
	var tensors []table
	var all, fed int32s
	for i, o := range operands {
		tensors, all = append(tensors, maps.Clone(o.table)), append(all, int32(i))
		if o.data != nil {
			tensors[i][2], buffers = len(buffers), append(buffers, table{0: o.data})
		} else if i < len(operands)-1 {
			fed = append(fed, int32(i))
		}
	}
	inputs, output := all[:len(all)-1], all[len(all)-1:]
	main := table{0: tensors, 1: fed, 2: output, 3: []table{{1: inputs, 2: output, 4: options}}}
	return files.Flatbuffer(identifier, table{0: version, 1: []table{opcode}, 2: []table{main}, 4: buffers})
}

func liteModels(t testing.TB) [][]byte {
	seeds := [][]byte{readSample(t, "testdata/account.tflite")}
	add := func(code int, options table, operands ...operand) {
		seeds = append(seeds, liteModel("TFL3", 3, table{3: code}, options, operands...))
	}
	const relu = byte(1)
	for _, of := range []func(shape ...int32) operand{liteFloats, liteCodes} {
		image, matrix := of(1, 4, 4, 2), of(2, 3)
		add(0, table{0: relu}, image, of(2).constant(), image)                                             // ADD
		add(1, table{1: 1, 2: 1, 3: 2, 4: 2}, image, image)                                                // AVERAGE_POOL_2D
		add(2, table{0: 1}, matrix, matrix, of(2, 6))                                                      // CONCATENATION
		add(3, table{1: 1, 2: 1, 3: relu, 4: 2, 5: 2}, image, of(2, 3, 3, 2).constant(), image)            // CONV_2D
		add(4, table{1: 1, 2: 1, 3: 1}, image, of(1, 3, 3, 2).constant(), image)                           // DEPTHWISE_CONV_2D
		add(9, table{0: relu}, matrix, of(3, 3).constant(), matrix)                                        // FULLY_CONNECTED
		add(17, table{1: 2, 2: 2, 3: 3, 4: 3}, image, of(1, 2, 2, 2))                                      // MAX_POOL_2D
		add(22, table{}, matrix, liteInts(3, -1), of(3, 2))                                                // RESHAPE
		add(23, table{3: byte(1)}, image, liteInts(5, 3), of(1, 5, 3, 2))                                  // RESIZE_BILINEAR
		add(25, table{0: float32(1)}, matrix, matrix)                                                      // SOFTMAX
		add(36, table{0: 1}, matrix, liteInts(2, 0), of(2, 2))                                             // GATHER
		add(39, table{}, matrix, liteInts(1, 0), of(3, 2))                                                 // TRANSPOSE
		add(40, table{0: byte(1)}, image, liteInts(1, 2), of(1, 1, 1, 2))                                  // MEAN
		add(45, table{0: 1, 4: 2}, matrix, liteInts(0, 1), liteInts(2, 2), liteInts(1, 1), of(2))          // STRIDED_SLICE
		add(67, table{1: 2, 2: 2}, liteInts(1, 8, 8, 2), of(2, 3, 3, 2).constant(), image, of(1, 8, 8, 2)) // TRANSPOSE_CONV
		add(126, table{1: byte(1)}, matrix, matrix, of(2, 2))                                              // BATCH_MATMUL
	}
	return seeds
}

func circleModels() (seeds [][]byte) {
	add := func(code int8, options table, operands ...operand) {
		seeds = append(seeds, liteModel("CIR0", 0, table{0: byte(code)}, options, operands...))
	}
	weights := func(shape ...int32) operand { return liteFloats(shape...).constant() }
	image, epsilon := liteFloats(1, 2, 3, 4), table{0: float32(0.25)}
	add(-2, epsilon, image, weights(4), weights(4), image)                                                                                    // INSTANCE_NORM
	add(-5, table{1: byte(1)}, liteFloats(3, 1, 4), weights(6, 4), weights(6), weights(6, 2), weights(6), weights(1, 2), liteFloats(3, 1, 2)) // GRU
	add(-6, epsilon, image, weights(4), image)                                                                                                // RMS_NORM
	add(-7, table{}, image, weights(1, 1, 3, 4), weights(1, 1, 3, 4), image)                                                                  // ROPE
	return seeds
}
