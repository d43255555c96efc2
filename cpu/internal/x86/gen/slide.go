package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["slide"] = func() {
		for _, f := range folds {
			slide(f)
		}
	}
}

// fold is what a window makes of the pixels under it.
type fold struct {
	name   string
	start  func(c cursor) vec
	take   func(total vec, c cursor, pixel, weights reg.Register)
	finish func(total vec) vec
}

var folds = []fold{
	{
		name:  "WeightedSum",
		start: func(c cursor) vec { return c.load(param("bias")) },
		take: func(sum vec, c cursor, pixel, weights reg.Register) {
			addProduct.into(sum, c.read(pixel), c.read(weights))
		},
		finish: func(sum vec) vec { return clamp(sum, splat(slot("low")), splat(slot("high"))) },
	},
	{
		name:   "ScaledSum",
		start:  func(c cursor) vec { return fill(number(0), c.steps) },
		take:   func(sum vec, c cursor, pixel, _ reg.Register) { add.onto(sum, c.read(pixel)) },
		finish: func(sum vec) vec { return mul.of(sum, splat(slot("scale"))) },
	},
	{
		name:  "Maximum",
		start: func(c cursor) vec { return fill(number(math.Inf(-1)), c.steps) },
		take: func(most vec, c cursor, pixel, _ reg.Register) {
			// The instruction keeps a NaN that is in the total, and a mask of all ones puts it there.
			x := c.load(pixel)
			or.onto(greater.into(most, x, most), unordered.of(x, x))
		},
		finish: func(most vec) vec { return most },
	},
}

// slide emits the kernel for a run of pixels whose windows have the same taps.
func slide(f fold) {
	const parameters = "out, in, weights, bias *float32, " +
		"pixels, channels, tapRows, tapCols, outStride, pixelStep, rowStep, colStep, weightRowStep int, " +
		"low, high, scale float32"
	function("slide"+f.name, parameters, func() {
		out, in, colStep, outStride := param("out"), param("in"), param("colStep"), param("outStride")
		repeat(local(slot("pixels")), func() {
			eachVector(slot("channels"), 4, func(c cursor) {
				total := f.start(c)
				pixelRow, weightRow := copyOf(in), param("weights")
				repeat(param("tapRows"), func() {
					pixel, weights := copyOf(pixelRow), copyOf(weightRow)
					repeat(param("tapCols"), func() {
						f.take(total, c, pixel, weights)
						build.ADDQ(colStep, pixel)
						build.ADDQ(outStride, weights)
					})
					build.ADDQ(slot("rowStep"), pixelRow)
					build.ADDQ(slot("weightRowStep"), weightRow)
				})
				c.store(out, f.finish(total))
			})
			build.ADDQ(slot("pixelStep"), in)
			build.ADDQ(outStride, out)
		})
	})
}
