package plan

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// A network repeats its layers, and a text generator brings a new shape at every step. So nodes that
// are alike share one Work for the same shapes, and a layout prepares each layer only once.

// unique is the kind of a node that shares its work with no other.
const unique = 0

// kindOf returns the number that the host's nodes like this one have, if they have such a kernel.
func (b *builder) kindOf(n *graph.Node, k *kernel.Kernel) int {
	key := likeness(n, k)
	if b.kinds[key] == unique {
		b.Function.kinds++
		b.kinds[key] = b.Function.kinds
	}
	return b.kinds[key]
}

// likeness returns a key that is the same for nodes that differ in nothing but their large constants.
// Those, and the sizes known at load, may have chosen the kernel, so its name counts too.
func likeness(n *graph.Node, k *kernel.Kernel) string {
	key := fmt.Appendf(nil, "%s %d %q %d %#v", n.Op, n.Version, k.Name, len(n.Outputs), n.Attrs)
	for _, v := range n.Inputs {
		switch {
		case v == nil:
			key = append(key, 0)
		case v.Const == nil:
			key = Signature(append(key, 1), []*tensor.Tensor{{Type: v.Type}})
		default:
			key = Signature(append(key, 2), []*tensor.Tensor{v.Const})
			if len(v.Const.Data) <= kernel.SmallConstant {
				key = append(key, v.Const.Data...)
			}
		}
	}
	return string(key)
}

// preparer prepares nodes in order, and remembers the last of each kind.
type preparer struct {
	input func(slot int) *tensor.Tensor
	last  []prepared // by kind
}

type prepared struct {
	node *Node
	work *kernel.Work
}

func (p *preparer) prepare(n *Node) (*kernel.Work, error) {
	if last := p.last[n.kind]; n.kind != unique && last.node != nil && p.sameShapes(n, last.node) {
		return last.work, nil
	}
	inputs := make([]*tensor.Tensor, len(n.Inputs))
	for i, slot := range n.Inputs {
		if slot != Absent {
			inputs[i] = p.input(slot)
		}
	}
	work, err := n.Prepare(inputs)
	p.last[n.kind] = prepared{n, &work}
	return &work, err
}

func (p *preparer) sameShapes(n, other *Node) bool {
	for i, slot := range n.Inputs {
		if slot == Absent {
			continue
		}
		ours, theirs := p.input(slot), p.input(other.Inputs[i])
		if !slices.Equal(ours.Shape, theirs.Shape) || slices.Contains(n.ShapeInputs, i) && !bytes.Equal(ours.Data, theirs.Data) {
			return false
		}
	}
	return true
}
