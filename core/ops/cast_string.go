package ops

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func copyStrings(c *kernel.Context) error { return c.Copy(0, c.Inputs[0]) }

// formatFloat writes what ONNX Runtime does, since models look such strings up.
func formatFloat(dst []byte, x float64) []byte {
	switch {
	case math.IsInf(x, 1):
		return append(dst, "INF"...)
	case math.IsInf(x, -1):
		return append(dst, "-INF"...)
	}
	return strconv.AppendFloat(dst, x, 'g', 8, 64)
}

func formatSigned(dst []byte, n int64) []byte    { return strconv.AppendInt(dst, n, 10) }
func formatUnsigned(dst []byte, n uint64) []byte { return strconv.AppendUint(dst, n, 10) }

func formatEach[W tensor.Wide](format func(dst []byte, w W) []byte) Run {
	return func(c *kernel.Context) error {
		in := c.Inputs[0]
		var element [1]W
		var text []byte
		return c.Emit(0, tensor.EncodeTexts(in.Shape, tensor.Indexed(in.Shape.Count(), func(i int) []byte {
			tensor.Load(element[:], in, i, 1)
			text = format(text[:0], element[0])
			return text
		})))
	}
}

func parseEach(to tensor.Type, encode encoder) Run {
	return func(c *kernel.Context) error {
		for i := range c.Inputs[0].Shape.Count() {
			text := string(tensor.Text(c.Inputs[0], i))
			if !parseInto(c.Outputs[0], i, strings.TrimSpace(text), encode) {
				return fmt.Errorf("element %d is %.40q, expected a number to cast to %v", i, text, to)
			}
		}
		return nil
	}
}

// parseInto stores the number that a string spells, as a cast of that number would.
func parseInto(t *tensor.Tensor, i int, text string, encode encoder) bool {
	if !AllFloats.Has(t.Type) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			tensor.Store(t, i, []int64{n})
			return true
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			tensor.Store(t, i, []uint64{n})
			return true
		}
	}
	x, err := strconv.ParseFloat(text, byFloat(t.Type, 32, 64))
	storeWith(encode, t, i, []float64{x})
	return err == nil || errors.Is(err, strconv.ErrRange)
}
