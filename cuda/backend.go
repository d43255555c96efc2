package cuda

import (
	"math"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
)

// Kernels hold shapes in arrays, and index with 32 bits.
const (
	maxRank     = 8
	maxElements = math.MaxInt32
)

// The model of costs is that of a modest GPU on PCI Express. It only has to tell what is worth a
// round trip, and which branch is the longer.
const (
	productsPerNanosecond = 4000
	bytesPerNanosecond    = 300
	copiedPerNanosecond   = 10
	launchTime            = 4 * time.Microsecond
	copyTime              = 10 * time.Microsecond
)

// target is the back end of one GPU, at one precision.
type target struct {
	gpu       *gpu
	precision backend.Precision
}

func newBackend(g *gpu, precision backend.Precision) *target {
	if g.Capability < 80 { // Its tensor cores lack the shapes that the kernels use.
		precision = backend.Strict
	}
	return &target{g, precision}
}

// family is the kernels of one operator.
type family struct {
	// supports is asked of a portable node. What it accepts must, once lowered, build and be right for every shape.
	supports func(n *graph.Node) bool
	// build is asked of a lowered node. It is nil for an operator that lowering always replaces.
	build func(s site) (*kernel.Kernel, error)
}

var families = map[graph.Op]family{}

func register(op graph.Op, f family) { families[op] = f }

// site is a node that is being given a kernel.
type site struct {
	*target
	node     *graph.Node
	operator *ops.Operator
	store    *weights.Store
}

func (t *target) Device() device.Device { return t.gpu }

func (t *target) Supports(n *graph.Node) bool {
	supports := families[n.Op].supports
	return supports != nil && !slices.ContainsFunc(slices.Concat(n.Inputs, n.Outputs), func(v *graph.Value) bool {
		return v != nil && (!v.Ranked || len(v.Shape) > maxRank)
	}) && supports(n)
}

func (t *target) Cost(n *graph.Node) time.Duration {
	load := t.Load(n)
	if load == (backend.Load{}) {
		return 0
	}
	return launchTime + load.Time(productsPerNanosecond, bytesPerNanosecond)
}

func (*target) Transfer(bytes float64) time.Duration {
	return copyTime + backend.Load{Bytes: bytes}.Time(1, copiedPerNanosecond)
}

func (t *target) Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error) {
	operator, err := registry.Build(n)
	switch {
	case err != nil:
		return nil, err
	case registry[n.Op].Form == ops.View:
		return operator.Kernel(), nil
	case families[n.Op].build == nil:
		return nil, graph.Unsupportedf("%s has no kernel for %s", t.gpu.Name(), n.Op)
	}
	return families[n.Op].build(site{t, n, operator, store})
}

// kernel returns the node's kernel, whose tiling meets only shapes that are right, and small enough.
func (s site) kernel(name string, tile ops.Tiling) *kernel.Kernel {
	return s.operator.KernelWith(name, func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		shapes := slices.Clone(out)
		for _, t := range in {
			if t != nil {
				shapes = append(shapes, t.Shape)
			}
		}
		if i := slices.IndexFunc(shapes, func(shape tensor.Shape) bool { return shape.Count() > maxElements }); i >= 0 {
			err := graph.Unsupportedf("shape %v has more than the %d elements that a GPU's kernels take", shapes[i], maxElements)
			return kernel.Work{Launch: func(*kernel.Context) error { return err }}
		}
		return tile(in, out)
	})
}
