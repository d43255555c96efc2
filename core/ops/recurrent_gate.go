package ops

import (
	"math"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
)

// gateActivation is one of the activations of a recurrent operator.
type gateActivation func(x float64) float64

// readGateActivations returns the named functions. Each takes the next alpha or beta only if it has
// such a parameter, and its default once those run out. But as in ONNX Runtime, an RNN that lists a
// value for each activation pairs them by position.
func readGateActivations(n *Node, cell recurrentCell, names []string) []gateActivation {
	activations := make([]gateActivation, 0, len(names))
	parameters := func(name string) func(fallback float64) float64 {
		left := n.Floats(name)
		if cell == rnnCell && len(left) == len(names) {
			return func(float64) float64 { return float64(left[len(activations)]) }
		}
		return func(value float64) float64 {
			if len(left) > 0 {
				value, left = float64(left[0]), left[1:]
			}
			return value
		}
	}
	alpha, beta := parameters("activation_alpha"), parameters("activation_beta")
	for _, name := range names {
		activation := namedGateActivation(name, alpha, beta)
		if activation == nil {
			n.Fail(graph.Unsupportedf("activation %q is not supported", name))
		}
		activations = append(activations, activation)
	}
	return activations
}

// namedGateActivation returns nil for an unknown name. As in ONNX Runtime, case does not matter.
func namedGateActivation(name string, nextAlpha, nextBeta func(fallback float64) float64) gateActivation {
	switch strings.ToLower(name) {
	case "relu":
		return rectified[float64]
	case "tanh":
		return math.Tanh
	case "sigmoid":
		return logistic
	case "softsign":
		return softsign
	case "softplus":
		return softplus
	case "affine":
		alpha, beta := nextAlpha(1), nextBeta(0)
		return func(x float64) float64 { return alpha*x + beta }
	case "scaledtanh":
		alpha, beta := nextAlpha(1), nextBeta(1)
		return func(x float64) float64 { return alpha * math.Tanh(beta*x) }
	case "hardsigmoid":
		alpha, beta := nextAlpha(0.2), nextBeta(0.5)
		return func(x float64) float64 { return hardLogistic(x, alpha, beta) }
	case "leakyrelu":
		alpha := nextAlpha(0.01)
		return func(x float64) float64 { return leaky(x, alpha) }
	case "thresholdedrelu":
		alpha := nextAlpha(1)
		return func(x float64) float64 {
			if x < alpha {
				return 0
			}
			return x
		}
	case "elu":
		alpha := nextAlpha(1)
		return func(x float64) float64 {
			if x < 0 {
				return alpha * math.Expm1(x)
			}
			return x
		}
	}
	return nil
}
