// Package flat holds what the readers of flatbuffers share, since Go's runtime for them checks nothing.
//
// It is implementation, not public API.
package flat

import (
	"fmt"
	"iter"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// A flatbuffer may refer to one table or string any number of times, so a small file can describe a
// vast model. Reading is therefore charged in rough bytes of memory, against an allowance that is
// several times what converters' files need.
const (
	allowanceFloor   = 16 << 20
	allowancePerByte = 16
)

// ItemCost is that of each table or string in a list.
const ItemCost = 64

// Budget keeps the first fault. After one, every list and string seems empty, so code that reads
// them need not check each; whatever it concludes is discarded.
type Budget struct {
	size  int
	left  int
	fault error
	gauge device.Gauge
}

// NewBudget returns the budget for a file of that size.
func NewBudget(size int) Budget {
	return Budget{size: size, left: allowanceFloor + allowancePerByte*size}
}

// Fault returns the first fault, or nil.
func (b *Budget) Fault() error { return b.fault }

// Fail records a fault, unless there was one before.
func (b *Budget) Fail(err error) {
	if b.fault == nil {
		b.fault = err
	}
}

// Spend reports whether reading may go on, after that cost.
func (b *Budget) Spend(cost int) bool {
	if b.left -= cost; b.left < 0 && b.fault == nil {
		b.Fail(fmt.Errorf("the file is damaged: it describes far more than fits in its %d bytes", b.size))
	}
	if b.fault == nil {
		b.fault = b.gauge.Step(1 + cost/ItemCost)
	}
	return b.fault == nil
}

// admit returns the length of a list of items of that width in the file and that cost, or 0 if
// there can be no such list.
func (b *Budget) admit(length, width, cost int) int {
	if length > b.size/width {
		b.Fail(fmt.Errorf("the file is damaged: a list of %d items cannot fit in its %d bytes", length, b.size))
	}
	if !b.Spend(length * cost) {
		return 0
	}
	return length
}

// Text returns a copy, which outlives the file's mapping.
func (b *Budget) Text(encoded []byte) string {
	if !b.Spend(len(encoded)) {
		return ""
	}
	return string(encoded)
}

// Texts returns copies of the strings of a list.
func (b *Budget) Texts(length int, at func(int) []byte) []string {
	var texts []string
	for i := range b.admit(length, flatbuffers.SizeUOffsetT, ItemCost) {
		texts = append(texts, b.Text(at(i)))
	}
	return texts
}

// Numbers returns a copy of a list of numbers.
func Numbers[T tensor.Number](b *Budget, length int, at func(int) T) []T {
	width := tensor.TypeOf[T]().Size()
	list := make([]T, b.admit(length, width, width))
	for i := range list {
		list[i] = at(i)
	}
	return list
}

// Tables yields the tables of a list, each of which lasts until the next.
func Tables[T any](b *Budget, length int, at func(*T, int) bool) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		var table T
		for i := range b.admit(length, flatbuffers.SizeUOffsetT, ItemCost) {
			if b.fault != nil || !at(&table, i) || !yield(&table) {
				return
			}
		}
	}
}
