package cpu

import (
	"math"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// instanceNorm finds the mean of each piece of a line and its squares about that, so a large mean costs
// no precision. It joins those for each group, and then scales.
type instanceNorm struct {
	blocks
	epsilon float64
	groups  int // of an item of the batch
	within  int // how many of them lie side by side

	means, squares       array[float32] // of each piece
	centres, gains, bias array[float32] // of each line
	deviations           array[float32] // each worker has its own
}

func buildInstanceNorm(s site) (*kernel.Kernel, error) {
	attrs, set := s.node.Attrs.Reader(), s.set
	axis, epsilon := attrs.Int("axis", 1), attrs.Float("epsilon", 1e-5)
	k := s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		x, n := in[0].Shape, &instanceNorm{epsilon: float64(epsilon), groups: in[1].Shape[0]}
		a := threeAxes{x[0], x[1:axis].Count(), x[axis:].Count()}
		if n.within = n.groups; a.along == 1 {
			a, n.within = threeAxes{a.outer * n.groups, a.inner / n.groups, 1}, 1
		}
		n.blocks = a.pieces(set)
		var shared, own scratch
		for _, figures := range []*array[float32]{&n.centres, &n.gains, &n.bias} {
			*figures = reserve[float32](&shared, a.outer*a.inner)
		}
		n.means, n.squares = reserve[float32](&shared, a.outer*n.pieces*a.inner), reserve[float32](&shared, a.outer*n.pieces*a.inner)
		n.deviations = reserve[float32](&own, n.piece*n.width)
		join := spread(a.outer*n.within, 40+float64(8*n.pieces*a.inner/n.within), n.join)
		return kernel.Work{Scratch: shared.size, WorkerScratch: own.size, Launch: then(n.each(0.6, n.measure), then(join, n.each(0.6, n.scale)))}
	})
	k.InPlace = []int{0}
	return k, nil
}

func (n *instanceNorm) measure(c *kernel.Context, worker int, b block) {
	x, means := b.in(firstInput(c)), n.means.in(c.Scratch())[b.figure:]
	deviations := isa.Matrix{Data: n.deviations.in(c.WorkerScratch(worker)), Stride: b.cols}
	b.reduce(isa.Sum, means, x, 1/float32(b.rows*b.cols/b.count()))
	b.combine(isa.Sub, deviations, x, means)
	b.reduce(isa.SumSquares, n.squares.in(c.Scratch())[b.figure:], deviations, 1)
}

func (n *instanceNorm) join(c *kernel.Context, _, first, end int) {
	memory, width := c.Scratch(), n.inner/n.within
	for group := first; group < end; group++ {
		means, squares := n.means.in(memory), n.squares.in(memory)
		start := group/n.within*n.pieces*n.inner + group%n.within*width
		origin := float64(means[start])
		var sum, square float64
		for piece := range n.pieces {
			length, at := float64(min(n.piece, n.along-piece*n.piece)), start+piece*n.inner
			for i, mean := range means[at:][:width] {
				shift := float64(mean) - origin
				sum, square = sum+length*shift, square+length*shift*shift+float64(squares[at+i])
			}
		}
		count := float64(n.along * width)
		gain := float64(floats(c.Inputs[1])[group%n.groups]) / math.Sqrt(max(0, square-sum*sum/count)/count+n.epsilon)
		// What rounding takes from the centre goes to the bias.
		centre := float32(origin + sum/count)
		bias := float64(floats(c.Inputs[2])[group%n.groups]) + (float64(centre)-origin-sum/count)*gain
		for line := group * width; line < (group+1)*width; line++ {
			n.centres.in(memory)[line], n.gains.in(memory)[line], n.bias.in(memory)[line] = centre, float32(gain), float32(bias)
		}
	}
}

func (n *instanceNorm) scale(c *kernel.Context, _ int, b block) {
	memory, y, line := c.Scratch(), b.in(firstOutput(c)), b.figure/n.inner/n.pieces*n.inner+b.figure%n.inner
	b.combine(isa.Sub, y, b.in(firstInput(c)), n.centres.in(memory)[line:])
	b.combine(isa.Mul, y, y, n.gains.in(memory)[line:])
	b.combine(isa.Add, y, y, n.bias.in(memory)[line:])
}
