package cuda

import (
	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(ops.OpAttention, family{supports: func(n *graph.Node) bool { return n.Outputs[0].Type == tensor.Float32 }})
	register(opAttention, family{build: buildAttention})
}

// headsArgs mirrors Heads of kernels/attention.cuh.
type headsArgs struct {
	data  pointer
	steps [4]uint32
}

func headsOf(s lower.Stack) (h headsArgs) {
	for axis, stride := range s.Strides {
		h.steps[axis] = uint32(stride)
	}
	return h
}

// attentionArgs mirrors Attention there.
type attentionArgs struct {
	q, k, v, mask, y               headsArgs
	offsets, records               pointer
	window                         int64
	offsetStep                     uint32
	group, keyHeads, tiles, strips divisor
	rows, keys, depth, width       uint32
	strip, keyWarps, splits        uint32
	scale, softcap, floor          float32
	zeroNaN, aligned               int32
}

const (
	attentionWarps = 4
	attentionRows  = 16 // of a warp
	stepKeys       = 32
	widestStrip    = 128
)

// The kernels, by the columns of their strip.
var (
	strictAttention = map[int]entry[attentionArgs]{
		32: {"attention_strict", "attention_strict_32"}, 64: {"attention_strict", "attention_strict_64"}, 128: {"attention_strict", "attention_strict_128"},
	}
	tf32Attention = map[int]entry[attentionArgs]{
		32: {"attention_tf32_sm80", "attention_tf32_32"}, 64: {"attention_tf32_sm80", "attention_tf32_64"}, 128: {"attention_tf32_sm80", "attention_tf32_128"},
	}
	joinAttention = entry[attentionArgs]{"attention_join", "attention_join"}
)

func buildAttention(s site) (*kernel.Kernel, error) {
	a, heads, t := ops.ReadAttention(s.node.Attrs.Reader()), lower.HeadsOf(s.node.Attrs), s.target
	return s.kernel("attention", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		q, k, v, mask, y := heads.Stacks(in, out[0])
		keyHeads, keys, depth, width := k.Shape[1], k.Shape[2], k.Shape[3], y.Shape[3]
		group, strip := y.Shape[1]/keyHeads, min(max(powerAbove(max(depth, width)), 32), widestStrip)
		rows, strips, seen := group*y.Shape[2], ceilDiv(width, strip), keys
		if a.Window > 0 {
			seen = min(keys, min(a.Window, keys)+attentionRows)
		}
		units := y.Shape[0] * keyHeads * strips
		keyWarps, splits := t.shareKeys(units, rows, ceilDiv(seen, stepKeys))
		tiles, aligned := ceilDiv(rows, attentionRows*attentionWarps/keyWarps), depth%4 == 0 && width%4 == 0
		args := attentionArgs{
			q: headsOf(q), k: headsOf(k), v: headsOf(v), mask: headsOf(mask), y: headsOf(y), window: int64(a.Window),
			group: divisorOf(group), keyHeads: divisorOf(keyHeads), tiles: divisorOf(tiles), strips: divisorOf(strips),
			rows: uint32(rows), keys: uint32(keys), depth: uint32(depth), width: uint32(width),
			strip: uint32(strip), keyWarps: uint32(keyWarps), splits: uint32(splits),
			scale: a.Scale, softcap: a.Softcap, floor: a.Floor, zeroNaN: flag(a.ZeroNaN), aligned: flag(aligned),
		}
		if len(in) > ops.AttentionOffset && in[ops.AttentionOffset] != nil && in[ops.AttentionOffset].Shape.Count() > 1 {
			args.offsetStep = 1
		}
		// Halves have the digits of tf32 and less range, and would spare no loads, since the operands are float32.
		if aligned && t.precision != backend.Strict {
			return args.work(tf32Attention[strip], units*tiles)
		}
		return args.work(strictAttention[strip], units*tiles)
	}), nil
}

// shareKeys returns how many warps of a block, and then how many blocks, take turns at the steps of the same rows.
func (t *target) shareKeys(units, rows, steps int) (keyWarps, splits int) {
	const (
		busyWarps  = 8 // of a multiprocessor
		leastSteps = 2 // of each warp, to be worth a second launch
		mostSplits = 32
	)
	wanted := ceilDiv(busyWarps*t.gpu.Multiprocessors, units*ceilDiv(rows, attentionRows))
	spare := attentionWarps / min(powerAbove(ceilDiv(rows, attentionRows)), attentionWarps)
	if keyWarps = min(max(powerAbove(wanted), spare), powerAbove(steps), attentionWarps); keyWarps < attentionWarps {
		return keyWarps, 1
	}
	return keyWarps, max(1, min(wanted/attentionWarps, steps/attentionWarps/leastSteps, mostSplits))
}

func (a attentionArgs) work(attend entry[attentionArgs], blocks int) (work kernel.Work) {
	if a.splits > 1 {
		work.Scratch = blocks * attentionRows * int(a.splits*(a.strip+4)) * tensor.Float32.Size()
	}
	work.Launch = func(c *kernel.Context) error {
		a := a
		a.q.data, a.k.data, a.v.data = address(c.Inputs[ops.AttentionQ]), address(c.Inputs[ops.AttentionK]), address(c.Inputs[ops.AttentionV])
		a.mask.data, a.offsets = address(c.Input(ops.AttentionMask)), address(c.Input(ops.AttentionOffset))
		a.y.data, a.records = address(c.Outputs[0]), addressOf(c.Scratch())
		err := attend.launch(c, geometry{grid: [3]int{blocks, int(a.splits)}, block: [3]int{attentionWarps * 32}}, a)
		if err != nil || a.splits == 1 {
			return err
		}
		return joinAttention.launch(c, geometry{grid: [3]int{blocks, min(int(a.rows), attentionRows)}, block: [3]int{32}}, a)
	}
	return work
}
