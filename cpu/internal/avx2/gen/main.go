// Command gen writes the AVX2 and FMA microkernels, with avo.
//
// It is a module of its own, so that Plait's users never depend on avo. In the kernels' signatures,
// strides and steps count bytes, and everything else counts elements.
package main

import (
	"github.com/mmcloughlin/avo/build"
)

func main() {
	for rows := 1; rows <= tileRows; rows++ {
		multiply(rows)
	}
	for _, f := range folds {
		slide(f)
	}
	transpose()
	for _, f := range functions {
		mapRows(f)
	}
	for _, op := range operators {
		combineRows(op)
	}
	softmax()
	normalize()
	writeConstants()
	build.Generate()
}
