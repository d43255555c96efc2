package ops

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		drawing("RandomNormal", readNormal), drawingLike("RandomNormalLike", readNormal),
		drawing("RandomUniform", readUniform), drawingLike("RandomUniformLike", readUniform),
		multinomial,
	)
}

// dice is a node's source of random numbers. Each block of each launch has a stream of its own, so
// draws depend on the seed and on how many launches came before, and not on threads.
type dice struct {
	seed     uint64
	launches atomic.Uint64
}

// seeds are for the nodes that have none.
var seeds = struct {
	sync.Mutex
	source *rand.PCG
}{source: rand.NewPCG(rand.Uint64(), rand.Uint64())}

// Seed makes the draws repeatable of the nodes that are built from now on, in the whole process.
func Seed(seed uint64) {
	seeds.Lock()
	defer seeds.Unlock()
	seeds.source.Seed(seed, 0)
}

func readDice(n *Node) *dice {
	if !n.Has("seed") {
		seeds.Lock()
		defer seeds.Unlock()
		return &dice{seed: seeds.source.Uint64()}
	}
	return &dice{seed: uint64(math.Float32bits(n.Float("seed", 0)))}
}

// roll returns the streams of the next launch.
func (d *dice) roll() (stream func(block int) *rand.Rand) {
	launch := d.launches.Add(1)
	return func(block int) *rand.Rand {
		var key [32]byte
		for i, word := range [...]uint64{d.seed, launch, uint64(block)} {
			binary.LittleEndian.PutUint64(key[8*i:], word)
		}
		return rand.New(rand.NewChaCha8(key))
	}
}

// distribution stores a chunk of draws in the output from an offset on, and is given room for them.
type distribution func(r *rand.Rand, output *tensor.Tensor, offset int, draws []float64)

func readNormal(n *Node) distribution {
	mean, scale := float64(n.Float("mean", 0)), float64(n.Float("scale", 1))
	return func(r *rand.Rand, output *tensor.Tensor, offset int, draws []float64) {
		for i := range draws {
			draws[i] = mean + scale*r.NormFloat64()
		}
		tensor.Store(output, offset, draws)
	}
}

// readUniform gives low for a draw that the type of the output rounds up to high.
func readUniform(n *Node) distribution {
	low, high := float64(n.Float("low", 0)), float64(n.Float("high", 1))
	return func(r *rand.Rand, output *tensor.Tensor, offset int, draws []float64) {
		for i := range draws {
			draws[i] = low + (high-low)*r.Float64()
		}
		tensor.Store(output, offset, draws)
		tensor.Load(draws, output, offset, 1)
		for i, draw := range draws {
			if draw >= high && low < high {
				tensor.Store(output, offset+i, []float64{low})
			}
		}
	}
}

// drawing defines an operator that fills the shape in its attribute with draws.
func drawing(name graph.Op, read func(n *Node) distribution) Op {
	return Op{
		Name: name, Since: 1, Form: Random,
		Build: func(n *Node) Operator {
			n.Require("shape")
			shape := graph.ShapeOf(n.Ints("shape"))
			return drawn(n, tensor.Float32, read(n), func([]*graph.Fact) ([]graph.Shape, error) { return one(shape) })
		},
	}
}

// drawingLike defines an operator that fills the shape of its input with draws.
func drawingLike(name graph.Op, read func(n *Node) distribution) Op {
	return Op{
		Name: name, Since: 1, T: Tensors, Inputs: []Input{{Name: "input"}}, Form: Random,
		Build: func(n *Node) Operator { return drawn(n, n.T, read(n), sameShape) },
	}
}

func drawn(n *Node, fallback tensor.Type, draw distribution, shape ShapeRule) Operator {
	d := readDice(n)
	return Operator{
		Types: []tensor.Type{readDtype(n, fallback, Floats|Halves)},
		Shape: shape,
		Run: func(c *kernel.Context) error {
			output, stream := c.Outputs[0], d.roll()
			inBlocks(c, output.Shape.Count(), 1, func(first, end int) {
				r, draws := stream(first), make([]float64, min(chunk, end-first))
				for ; first < end; first += chunk {
					draw(r, output, first, draws[:min(chunk, end-first)])
				}
			})
			return nil
		},
	}
}

var multinomial = Op{
	Name: "Multinomial", Since: 7, T: Floats, Inputs: []Input{{Name: "input"}}, Form: Random, AnyRank: true,
	Build: func(n *Node) Operator {
		d, samples := readDice(n), n.Int("sample_size", 1)
		return Operator{
			Types: []tensor.Type{readDtype(n, tensor.Int32, Indices)},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				shape := shapeOrUnknown(in[0], 2)
				if len(shape) != 2 || shape[1].Is(0) {
					return nil, fmt.Errorf("input has shape %v, expected a batch of rows of one class or more", shape)
				}
				return one(graph.Shape{shape[0], graph.Fixed(samples)})
			},
			Tile: func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
				return kernel.Work{Scratch: 8 * in[0].Shape[1], Launch: func(c *kernel.Context) error { return drawClasses(c, d.roll()(0)) }}
			},
		}
	},
}

func drawClasses(c *kernel.Context, r *rand.Rand) error {
	logits, output := c.Inputs[0], c.Outputs[0]
	classes, samples := logits.Shape[1], output.Shape[1]
	bounds := tensor.As[float64](c.Scratch())
	for row := range logits.Shape[0] {
		tensor.Load(bounds, logits, row*classes, 1)
		peak, total := slices.Max(bounds), 0.0
		if math.IsNaN(peak) || math.IsInf(peak, 0) {
			return fmt.Errorf("the greatest log-probability of row %d is %v, expected a finite one", row, peak)
		}
		for class, logit := range bounds {
			total += math.Exp(logit - peak)
			bounds[class] = total
		}
		for i := row * samples; i < (row+1)*samples; i++ {
			if i%blockCost == 0 && c.Stopped() {
				return nil
			}
			// A draw is above 0, so it passes over the first classes if they are impossible.
			tensor.Store(output, i, []int64{int64(sort.SearchFloat64s(bounds, (1-r.Float64())*total))})
		}
	}
	return nil
}
