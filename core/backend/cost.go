package backend

import (
	"math"
	"time"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
)

// What the model of costs takes for that which it cannot know. Measured times replace its figures
// where it matters.
const (
	nominalSize  = 16
	nominalCount = 4096
	launchTime   = 50 * time.Nanosecond
)

// Load is the work of a node.
type Load struct {
	Products float64 // multiplications that are added up
	Bytes    float64 // read and written
}

// Time returns how long the work takes, at the given rates for each nanosecond.
func (l Load) Time(products, bytes float64) time.Duration {
	return launchTime + time.Duration(min(max(l.Products/products, l.Bytes/bytes), float64(time.Hour)))
}

// Estimate returns the work of a node that computes like the given portable operator.
func Estimate(n *graph.Node, like graph.Op) Load {
	if op := ops.Portable[like]; op != nil && (op.Form == ops.View || op.Form == ops.Measure) {
		return Load{}
	}
	var load Load
	for _, v := range n.Outputs {
		load.Bytes += Bytes(v)
	}
	written := load.Bytes
	for _, v := range n.Inputs {
		switch {
		case v == nil:
		case like == "Gather" || like == "Slice":
			load.Bytes += min(Bytes(v), written)
		default:
			load.Bytes += Bytes(v)
		}
	}
	load.Products = products(n, like)
	return load
}

// products counts by the operator's definition, however few a kernel gets by with, as Winograd's does.
func products(n *graph.Node, like graph.Op) float64 {
	left, right, out := n.Input(0), n.Input(1), n.Outputs[0]
	switch like {
	case "Conv", "ConvInteger":
		return count(out) * inner(right)
	case "ConvTranspose":
		return count(left) * inner(right)
	case "Gemm":
		if n.Attrs.Reader().Bool("transA", false) {
			return count(out) * size(left, 0)
		}
		fallthrough
	case "MatMul", ops.MatMulNBits:
		return count(out) * size(left, len(left.Shape)-1)
	case "MatMulInteger": // A back end may have padded the rows of the left operand.
		return count(out) * size(right, max(len(right.Shape)-2, 0))
	case "RNN", "GRU", "LSTM":
		return size(left, 0) * size(left, 1) * (count(right) + count(n.Input(2)))
	case ops.OpAttention:
		return size(out, 0) * size(out, 1) * scores(n) * (size(left, 3) + size(out, 3))
	case ops.OpLinearAttention:
		keyed := count(right) // The delta rule reads the state by each key, before it adds to it.
		if n.Input(5) != nil {
			keyed *= 2
		}
		return (count(left) + keyed) * size(out, 3)
	}
	return 0
}

// scores returns how many one head of attention computes. The last causal query is taken to see the last key.
func scores(n *graph.Node) float64 {
	queries, keys := size(n.Outputs[0], 2), size(n.Inputs[ops.AttentionK], 2)
	if n.Input(ops.AttentionOffset) == nil {
		return queries * keys
	}
	window := math.Inf(1)
	if most := ops.ReadAttention(n.Attrs.Reader()).Window; most > 0 {
		window = float64(most)
	}
	square := func(keys float64) float64 { // of as many queries as keys
		seen := min(keys, window)
		return seen*keys - seen*(seen-1)/2
	}
	return square(keys) - square(max(keys-queries, 0))
}

// Bytes estimates the size of a value.
func Bytes(v *graph.Value) float64 { return count(v) * float64(max(v.Type.Size(), 1)) }

func count(v *graph.Value) float64 {
	if !v.Ranked {
		return nominalCount
	}
	return Count(v.Shape)
}

// inner returns the count of each slice along the first axis.
func inner(v *graph.Value) float64 { return Count(v.Shape[min(1, len(v.Shape)):]) }

func size(v *graph.Value, axis int) float64 {
	if axis < 0 || axis >= len(v.Shape) {
		return nominalSize
	}
	return Count(v.Shape[axis : axis+1])
}

// Count estimates the number of elements in a shape.
func Count(shape graph.Shape) float64 {
	result := 1.0
	for _, dim := range shape {
		size, known := dim.Value()
		if !known {
			size = nominalSize
		}
		result *= float64(size)
	}
	return result
}
