package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// products emits the kernel for any rows, and those for very few.
func products(name string, a arithmetic) {
	function(name+"Panels", productParameters, func() { newProduct(a).throughRows(1) })
	for i, panels := range []int{4, 2, 2} {
		function(fmt.Sprint(name, "Rows", i+1), productParameters, func() { newProduct(a).sideBySide(i+1, panels) })
	}
}

// arithmetic is what depends on the type of a product's elements.
type arithmetic struct {
	rowSize     int  // of a panel, in bytes
	wholePanels bool // there is room for all the columns of the last
	// begin, if set, comes before the tiles of so many vectors of columns.
	begin  func(p product, vectors int)
	steps  []step // the longest first, and last one of a single element
	finish func(p product, sums tile, c cursor)
}

// step adds the products of some elements of each row of a tile.
type step struct {
	elements   int
	reader     func(p product) panelReader
	element    func(address operand.Op) vec
	accumulate func(sums, weights, element vec) vec
	// broadcasting, if set, is both of those in one instruction of AVX-512. It is faster for a single vector.
	broadcasting instruction
}

// taking returns the step with another way to get an element.
func (s step) taking(element func(address operand.Op) vec) step {
	s.element, s.broadcasting = element, nil
	return s
}

// panelReader loads a step's weights from one of the panels that a tile reads side by side.
type panelReader func(row operand.Mem, panel, vectors int) vec

// readAsTheyLie is the reader of weights that are as large as the elements.
func readAsTheyLie(product) panelReader {
	return func(row operand.Mem, _, vectors int) vec { return held(vec{row, row.Offset(vectorSize)}[:vectors]) }
}

func floatArithmetic() arithmetic {
	return arithmetic{rowSize: panelRow, steps: []step{{1, readAsTheyLie, splat, addProduct.into, build.VFMADD231PS_BCST}}, finish: product.finishFloats}
}
