package cuda

import "github.com/plait-runtime/plait/core/kernel"

// These kernels serve the products that have too little of some axis for a tile. Whatever the
// precision, they multiply in float32.

// smallBlocks is a thread for each of count, in blocks small enough for a few thousand to reach all multiprocessors.
func smallBlocks(count int) geometry {
	const threads = 128
	return geometry{grid: [3]int{ceilDiv(count, threads)}, block: [3]int{threads}}
}

type fewRowsArgs struct {
	product       productArgs
	colTiles, run divisor
}

var (
	fewRowsFloat = entry[fewRowsArgs]{"few_rows", "few_rows_float"}
	fewRowsHalf  = entry[fewRowsArgs]{"few_rows", "few_rows_half"}
)

func (p product) hasFewRows() bool {
	const few = 4
	return p.rows <= few && p.hasRows() && p.right.groups.size == 1 && p.right.depth()%4 == 0
}

func (p product) fewRows() launches {
	const cols, threads = 8, 256
	path, colTiles := paths[p.precision], ceilDiv(p.right.cols(), cols)
	args := fewRowsArgs{p.args(), divisorOf(colTiles), divisorOf(path.run * path.element.Size() / chunkBytes)}
	g := geometry{grid: [3]int{p.count * colTiles}, block: [3]int{threads}}
	return launches{queue: func(c *kernel.Context, o operands) error {
		return path.fewRows.launch(c, g, fewRowsArgs{args.product.on(o), args.colTiles, args.run})
	}}
}

type directArgs struct {
	product     productArgs
	factor      factorArgs
	rows, cols  divisor
	count, taps int32
}

var directProduct = entry[directArgs]{"direct", "direct_product"}

func (p product) direct() launches {
	right, g := p.right, smallBlocks(p.results())
	if p.prepared {
		right = right.interleaved()
	}
	args := directArgs{p.args(), right.args(), divisorOf(p.rows), divisorOf(right.cols()), int32(p.results()), int32(right.taps.size)}
	return launches{queue: func(c *kernel.Context, o operands) error {
		args := args
		args.product = args.product.on(o)
		return directProduct.launch(c, g, args)
	}}
}

type depthwiseArgs struct {
	product productArgs
	fours   divisor
}

var (
	depthwise3x3  = entry[depthwiseArgs]{"depthwise", "depthwise_3x3"}
	depthwiseRows = entry[depthwiseArgs]{"depthwise", "depthwise_rows"}
)

func (p product) isDepthwise() bool {
	f := p.right
	return p.prepared && f.groups.size%4 == 0 && f.channels.size == 1 && f.cols() == 1 && threeAxes(p.spans)[2].Kernel == 1
}

func (p product) depthwise() launches {
	const pixels = 2 // of a thread
	fours, spans, convolve := p.right.groups.size/4, threeAxes(p.spans), depthwiseRows
	if spans[0].Kernel <= 3 && spans[1].Kernel > 1 {
		convolve = depthwise3x3
	}
	args, g := depthwiseArgs{p.args(), divisorOf(fours)}, smallBlocks(ceilDiv(p.rows, pixels)*fours)
	return launches{queue: func(c *kernel.Context, o operands) error {
		o.epilogue.aligned = 1 // Its fours go across groups.
		return convolve.launch(c, g, depthwiseArgs{args.product.on(o), args.fours})
	}}
}
