package cuda

import (
	"math"
	"math/bits"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// These mirror Term, Fold and Finish of kernels/reduce.cu.
const (
	termMagnitude = iota + 1
	termSquare
)

const (
	foldSum = iota
	foldProduct
	foldGreatest
	foldLeast
	foldLogSumExp
)

const (
	finishMean = iota + 1
	finishRoot
	finishLog
)

// folding is what is made of each term, how two results combine, and what is made of the last.
type folding struct{ term, fold, finish int32 }

type reduceArgs struct {
	y, x, partials pointer
	identity       uint64
	element        element
	folding
	takesLast, exclusive         int32
	origin                       int32
	starts, terms                walk
	lines, length, piece, pieces int32
	teamBits, sideBySide, joins  int32
}

var (
	reduceFloats   = entry[reduceArgs]{"reduce", "reduce_floats"}
	reduceIntegers = entry[reduceArgs]{"reduce", "reduce_integers"}
	reducePlaces   = entry[reduceArgs]{"reduce", "reduce_places"}
	scanFloats     = entry[reduceArgs]{"reduce", "scan_floats"}
	scanIntegers   = entry[reduceArgs]{"reduce", "scan_integers"}
)

var foldings = map[graph.Op]folding{
	"ReduceSum": {}, "ReduceMean": {finish: finishMean}, "ReduceProd": {fold: foldProduct},
	"ReduceMax": {fold: foldGreatest}, "ReduceMin": {fold: foldLeast},
	"ReduceL1": {term: termMagnitude}, "ReduceL2": {term: termSquare, finish: finishRoot}, "ReduceSumSquare": {term: termSquare},
	"ReduceLogSum": {finish: finishLog}, "ReduceLogSumExp": {fold: foldLogSumExp},
	"ArgMax": {fold: foldGreatest}, "ArgMin": {fold: foldLeast},
	"CumSum": {}, "CumProd": {fold: foldProduct},
}

func init() {
	for op, f := range foldings {
		types := ops.Float32s
		if f.fold != foldLogSumExp && f.finish <= finishMean {
			types |= wholeTypes
		}
		build := buildReduction
		switch op {
		case "ArgMax", "ArgMin":
			build = buildArgExtreme
		case "CumSum", "CumProd":
			build = buildCumulative
		}
		register(op, family{supports: func(n *graph.Node) bool { return types.Has(n.Inputs[0].Type) }, build: build})
	}
}

// foldOf returns the arguments that follow from a node's operator and type, and the entry that reduces that type.
func foldOf(n *graph.Node) (reduceArgs, entry[reduceArgs]) {
	t := n.Inputs[0].Type
	args := reduceArgs{element: elementOf(t), folding: foldings[n.Op]}
	if t == tensor.Float32 {
		args.identity = floatTerm([]float64{0, 1, math.Inf(-1), math.Inf(1), math.Inf(-1)}[args.fold]).constant
		return args, reduceFloats
	}
	lowest, highest := ops.IntegerLimits(t)
	args.identity = []uint64{0, 1, uint64(lowest), highest}[args.fold]
	return args, reduceIntegers
}

func buildReduction(s site) (*kernel.Kernel, error) {
	r, processors := ops.ReadReduction(s.node.Attrs.Reader()), s.gpu.Multiprocessors
	args, reduce := foldOf(s.node)
	return s.kernel("reduce", func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		return args.over(in[0].Shape, r.Axes(in), processors).reduction(reduce)
	}), nil
}

func buildArgExtreme(s site) (*kernel.Kernel, error) {
	attrs, processors := s.node.Attrs.Reader(), s.gpu.Multiprocessors
	args, _ := foldOf(s.node)
	args.takesLast = flag(attrs.Bool("select_last_index", false))
	reduced, err := ops.AxisSet([]int{attrs.Int("axis", 0)}, len(s.node.Inputs[0].Shape))
	return s.kernel("reduce", func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		return args.over(in[0].Shape, reduced, processors).reduction(reducePlaces)
	}), err
}

func buildCumulative(s site) (*kernel.Kernel, error) {
	attrs, processors := s.node.Attrs.Reader(), s.gpu.Multiprocessors
	args, reduce := foldOf(s.node)
	args.exclusive = flag(attrs.Bool("exclusive", false))
	reverse, scan := attrs.Bool("reverse", false), scanIntegers
	if reduce == reduceFloats {
		scan = scanFloats
	}
	return s.kernel("scan", func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		along, _ := ops.AxisSet([]int{int(tensor.Widen[int64](in[1])[0])}, len(in[0].Shape))
		a := args.over(in[0].Shape, along, processors)
		if reverse {
			a.origin, a.terms.outerStride = (a.length-1)*a.terms.outerStride, -a.terms.outerStride
		}
		return a.work(reduce, scan, a)
	}), nil
}

const (
	residentThreads = 1024 // of a multiprocessor, which are enough to keep it busy
	longestChain    = 256  // is the terms that a thread should add at most, for the sake of accuracy
	shortestPiece   = 16   // is the terms for each thread that are worth a second launch
	mostPieces      = 512
	coalesced       = 32 // is the threads that should read neighbours
	partialSize     = 16 // is the bytes of the largest state of a fold
)

// over lays out the lines along the marked axes of a shape, and shares their terms among threads.
func (a reduceArgs) over(shape tensor.Shape, reduced []bool, processors int) reduceArgs {
	starts, terms := ops.SplitWalk(shape, reduced)
	lines, length := starts.Sizes.Count(), terms.Sizes.Count()
	a.starts, a.terms, a.lines, a.length = walkOf(starts), walkOf(terms), int32(lines), int32(length)

	threads, largestTeam := max(processors*residentThreads/lines, length/longestChain), walkers
	if starts.Step(0) == 1 {
		a.sideBySide, largestTeam = 1, walkers>>bitsFor(min(starts.Length(), coalesced))
	} else {
		threads = max(threads, coalesced)
	}
	a.teamBits = bitsFor(min(threads, length/4, largestTeam))
	team := 1 << a.teamBits
	pieces := max(min(threads/team, length/(team*shortestPiece), mostPieces), 1)
	piece := max((length+pieces-1)/pieces, 1)
	a.piece, a.pieces = int32(piece), int32(max((length+piece-1)/piece, 1))
	return a
}

// bitsFor returns the exponent of the least power of 2 that is n or more.
func bitsFor(n int) int32 { return int32(bits.Len(uint(max(n, 1) - 1))) }

func (a reduceArgs) geometry() geometry {
	g := eachOf(int(a.lines) << a.teamBits)
	if a.joins == 0 {
		g.grid[1] = int(a.pieces)
	}
	return g
}

func (a reduceArgs) reduction(reduce entry[reduceArgs]) kernel.Work {
	last := a
	if a.pieces > 1 {
		last.joins, last.sideBySide, last.teamBits = 1, 0, bitsFor(min(int(a.pieces), walkers))
	}
	return a.work(reduce, reduce, last)
}

// work returns that which reduces the pieces to partials, if there are several, and then makes the last launch.
func (a reduceArgs) work(reduce, finish entry[reduceArgs], last reduceArgs) (work kernel.Work) {
	if a.pieces > 1 {
		work.Scratch = int(a.lines) * int(a.pieces) * partialSize
	}
	launch := func(c *kernel.Context, run entry[reduceArgs], args reduceArgs) error {
		args.y, args.x, args.partials = address(c.Outputs[0]), address(c.Inputs[0]), addressOf(c.Scratch())
		return run.launch(c, args.geometry(), args)
	}
	work.Launch = func(c *kernel.Context) error {
		if a.pieces > 1 {
			if err := launch(c, reduce, a); err != nil {
				return err
			}
		}
		return launch(c, finish, last)
	}
	return work
}
