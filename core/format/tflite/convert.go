package tflite

func init() {
	register(
		lowering{"CAST", 1, 1, func(n *node) { n.give(n.cast(n.in[0], n.out[0].elem)) }},
		lowering{"QUANTIZE", 1, 1, func(n *node) { n.giveReal(n.real(n.in[0])) }},
		lowering{"DEQUANTIZE", 1, 1, func(n *node) { n.give(n.cast(n.real(n.in[0]), n.out[0].elem)) }},
		// Sparse constants are dense by now.
		lowering{"DENSIFY", 1, 1, func(n *node) { n.give(n.in[0]) }},
	)
}
