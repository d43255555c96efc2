package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

// products emits the kernel for any rows, and those for very few.
func products(name string, a arithmetic) {
	function(name+"Panels", productParameters, func() { newProduct(a).eachPanel() })
	for i, panels := range []int{4, 2, 2} {
		function(fmt.Sprint(name, "Rows", i+1), productParameters, func() { newProduct(a).sideBySide(i+1, panels) })
	}
}

// arithmetic is what depends on the type of a product's elements.
type arithmetic struct {
	rowSize     int  // of a panel, in bytes
	wholePanels bool // there is room for all the columns of the last
	reader      func(p product) panelReader
	accumulate  func(sums, weights, element vec) vec
	finish      func(p product, sums tile, c cursor)
}

// panelReader loads a row of one of the panels that a tile reads side by side.
type panelReader func(row operand.Mem, panel, vectors int) vec

var floatArithmetic = arithmetic{
	rowSize: panelRow, accumulate: addProduct.into, finish: product.finishFloats,
	reader: func(product) panelReader {
		return func(row operand.Mem, _, vectors int) vec { return held(vec{row, row.Offset(vectorSize)}[:vectors]) }
	},
}
