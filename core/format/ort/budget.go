package ort

import (
	"fmt"
	"iter"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/plait-runtime/plait/core/tensor"
)

// A flatbuffer may refer to one table or string any number of times, so a small file can describe a
// vast model. Reading is therefore charged in rough bytes of memory, against an allowance that is
// several times what the converter's files need.
const (
	allowanceFloor   = 16 << 20
	allowancePerByte = 16
	itemCost         = 64 // of each table or string in a list
)

// budget keeps the first fault. After one, every list and string seems empty, so code that reads
// them need not check each; whatever it concludes is discarded.
type budget struct {
	size  int
	left  int
	fault error
}

func newBudget(size int) budget {
	return budget{size: size, left: allowanceFloor + allowancePerByte*size}
}

func (b *budget) fail(err error) {
	if b.fault == nil {
		b.fault = err
	}
}

func (b *budget) spend(cost int) bool {
	if b.left -= cost; b.left < 0 && b.fault == nil {
		b.fail(fmt.Errorf("the file is damaged: it describes far more than fits in its %d bytes", b.size))
	}
	return b.fault == nil
}

// admit returns the length of a list of items of that width in the file and that cost, or 0 if
// there can be no such list.
func (b *budget) admit(length, width, cost int) int {
	if length > b.size/width {
		b.fail(fmt.Errorf("the file is damaged: a list of %d items cannot fit in its %d bytes", length, b.size))
	}
	if !b.spend(length * cost) {
		return 0
	}
	return length
}

// text returns a copy, which outlives the file's mapping.
func (b *budget) text(encoded []byte) string {
	if !b.spend(len(encoded)) {
		return ""
	}
	return string(encoded)
}

func (b *budget) texts(length int, at func(int) []byte) []string {
	var texts []string
	for i := range b.admit(length, flatbuffers.SizeUOffsetT, itemCost) {
		texts = append(texts, b.text(at(i)))
	}
	return texts
}

func numbers[T int64 | float32](b *budget, length int, at func(int) T) []T {
	width := tensor.TypeOf[T]().Size()
	list := make([]T, b.admit(length, width, width))
	for i := range list {
		list[i] = at(i)
	}
	return list
}

// tables yields the tables of a list, each of which lasts until the next.
func tables[T any](b *budget, length int, at func(*T, int) bool) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		var table T
		for i := range b.admit(length, flatbuffers.SizeUOffsetT, itemCost) {
			if b.fault != nil || !at(&table, i) || !yield(&table) {
				return
			}
		}
	}
}
