package ops

import "github.com/plait-runtime/plait/core/kernel"

// blockCost is about how many elements a worker must get through to be worth calling on.
const blockCost = 1 << 14

// inBlocks calls body for ranges that together cover the items below n, in parallel if there is
// enough to do. An item's cost is about how many elements it reads.
func inBlocks(c *kernel.Context, n, cost int, body func(first, end int)) {
	c.Spend(n, cost)
	shareOut(c, n, cost, body)
}

// shareOut is inBlocks for work that has been announced.
func shareOut(c *kernel.Context, n, cost int, body func(first, end int)) {
	size := max(1, blockCost/max(1, cost))
	c.Parallel((n+size-1)/size, func(_ *kernel.Context, _, block int) {
		body(block*size, min(n, (block+1)*size))
	})
}

// strip is at most a chunk of neighbours within one row of an output.
type strip struct {
	row, column, length int
	offset              int // in the output
}

// inStrips is inBlocks for the strips of an output of the given rows and columns, where cost is
// that of one element. Strips of the same columns come in turn, since they tend to read the same data.
func inStrips(c *kernel.Context, rows, columns, cost int, body func(s strip)) {
	across := (columns + chunk - 1) / chunk
	c.Spend(rows*columns, cost)
	shareOut(c, across*rows, min(cost, blockCost)*min(columns, chunk), func(first, end int) {
		for i := first; i < end; i++ {
			row, column := i%rows, i/rows*chunk
			body(strip{row: row, column: column, length: min(chunk, columns-column), offset: row*columns + column})
		}
	})
}
