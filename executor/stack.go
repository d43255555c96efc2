package executor

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// stack holds an output of each iteration. The body writes straight to its end.
//
// Encoded elements differ in size, so each comes after a word that has its size, and is padded to one.
type stack struct {
	tensor.Tensor // one element, with the data of all
	buffer        *lease
}

const wordSize = 8

func framed(size int) int { return wordSize + (size+wordSize-1)&^(wordSize-1) }

// extend returns the place of one more element in a stack.
func (l *loop) extend(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
	s := &l.stacks[i]
	switch {
	case t.Packed() || t.IsMap() || t.IsOptional():
		return nil, fmt.Errorf("stacked output %d is %v, which cannot be stacked", i, t)
	case l.iteration[0] == 0:
		s.Tensor = tensor.Tensor{Type: t, Shape: shape}
	case t != s.Type || !slices.Equal(shape, s.Shape):
		return nil, fmt.Errorf("stacked output %d is %v %v in iteration %d, but was %v %v before", i, t, shape, l.iteration[0], s.Type, s.Shape)
	}
	if !t.Encoded() {
		return s.grow(l.run, size)
	}
	frame, err := s.grow(l.run, framed(size))
	if err != nil {
		return nil, err
	}
	tensor.As[int64](frame)[0] = int64(size)
	return frame[wordSize:][:size:size], nil
}

// grow returns further bytes at the end of a stack, which doubles when it is full.
func (s *stack) grow(r *run, size int) ([]byte, error) {
	if used := len(s.Data); used+size > cap(s.Data) {
		larger, err := r.take(plan.Host, 2*used+size, nil, 1)
		if err != nil {
			return nil, err
		}
		s.Data = append(larger.Bytes[:0:len(larger.Bytes)], s.Data...)
		r.pool.reclaim(&s.buffer)
		s.buffer = larger
	}
	s.Data = s.Data[:len(s.Data)+size]
	return s.Data[len(s.Data)-size : len(s.Data) : len(s.Data)], nil
}

// deliver makes a stack of so many elements the i-th output. Sequences are joined into one.
func (s *stack) deliver(c *kernel.Context, i, count int) error {
	shape := slices.Concat(tensor.Shape{count}, s.Shape)
	if _, err := shape.Bytes(s.Type); err != nil {
		return err
	}
	if !s.Type.Encoded() {
		return c.Copy(i, s.Reshaped(shape))
	}
	return c.Emit(i, tensor.Join(s.Type, shape, s.encodedElements))
}

func (s *stack) encodedElements(yield func(*tensor.Tensor) bool) {
	for rest := s.Data; len(rest) > 0; {
		size := int(tensor.As[int64](rest)[0])
		if !yield(&tensor.Tensor{Type: s.Type, Shape: s.Shape, Data: rest[wordSize:][:size]}) {
			return
		}
		rest = rest[framed(size):]
	}
}
