package backend

import (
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
	switch left, right := n.Input(0), n.Input(1); {
	case like == "Conv" && len(right.Shape) > 1:
		load.Products = count(n.Outputs[0]) * product(right.Shape[1:])
	case (like == "MatMul" || like == "Gemm") && len(left.Shape) > 0:
		load.Products = count(n.Outputs[0]) * product(left.Shape[len(left.Shape)-1:])
	}
	return load
}

// Bytes estimates the size of a value.
func Bytes(v *graph.Value) float64 { return count(v) * float64(max(v.Type.Size(), 1)) }

func count(v *graph.Value) float64 {
	if !v.Ranked {
		return nominalCount
	}
	return product(v.Shape)
}

func product(shape graph.Shape) float64 {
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
