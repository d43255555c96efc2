// Package nchwc works out the size of the blocks in which ONNX Runtime's com.microsoft.nchwc
// operators keep channels. It is 8 or 16, as suited the converting processor, and no file states it.
//
// It is implementation, not public API.
package nchwc

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Domain is what the names of the operators begin with, and these three bear on the size of a block.
const (
	Domain        graph.Op = "com.microsoft.nchwc."
	Conv                   = Domain + "Conv"
	ReorderInput           = Domain + "ReorderInput"
	ReorderOutput          = Domain + "ReorderOutput"
)

// BlockAttr is the attribute in which Resolve gives the size of a block to a Conv and a ReorderInput.
const BlockAttr = "block_size"

// Resolve marks the nodes of a graph that has just been read, unless it cannot tell the size. It also
// takes out the Reshapes that lay the blocks bare for an Add, since the tensors will be plain.
func Resolve(def *graph.Def) {
	var e evidence
	e.gather(def)
	if block := e.block(); block != 0 {
		for _, n := range e.marked {
			n.Attrs = n.Attrs.With(BlockAttr, int64(block))
		}
	}
	for _, n := range e.reshapes {
		n.Op, n.Inputs, n.Attrs = "Identity", n.Inputs[:1], nil
	}
}

// evidence is what a graph, with those within it, shows of its blocks.
type evidence struct {
	not8, not16      bool             // a shape rules out the size
	weights          []*tensor.Tensor // whose order depends on it
	hidden           bool             // some weights are not constants of their graph
	marked, reshapes []*graph.NodeDef
}

func (e *evidence) block() int {
	switch {
	case e.not8 && e.not16 || e.hidden:
		return 0
	case e.not8:
		return 16
	case e.not16 || len(e.weights) == 0:
		return 8
	case slices.ContainsFunc(e.weights, paddedTo16):
		return 16
	}
	return cmp.Or(blockByMagnitudes(e.weights), LocalBlock())
}

// LocalBlock returns the size that ONNX Runtime has on this processor, and takes any file to have.
// So where a file shows none, this size gives the results that its user has had.
func LocalBlock() int {
	if cpu.X86.HasAVX512F {
		return 16
	}
	return 8
}

func (e *evidence) gather(def *graph.Def) {
	var blocks *blockedValues
	for i := range def.Nodes {
		n := &def.Nodes[i]
		for _, attr := range n.Attrs {
			if inner, ok := attr.(*graph.Def); ok {
				e.gather(inner)
			}
		}
		if blocks == nil && isBlocked(n) {
			blocks = findBlocked(def)
		}
	}
	for i := 0; blocks != nil && i < len(def.Nodes); i++ {
		if n := &def.Nodes[i]; len(n.Inputs) > 0 {
			e.note(n, blocks)
		}
	}
}

func isBlocked(n *graph.NodeDef) bool { return strings.HasPrefix(string(n.Op), string(Domain)) }

func (e *evidence) note(n *graph.NodeDef, blocks *blockedValues) {
	channels, blocked := blocks.channels[n.Inputs[0]]
	switch {
	case n.Op == ReorderInput:
		e.marked = append(e.marked, n)
	case n.Op == ReorderOutput:
		e.not8 = e.not8 || channels-n.Attrs.Reader().Int("channels", channels) >= 8
	case n.Op == Conv:
		e.marked = append(e.marked, n)
		e.noteConv(n, blocks, blocked)
	case n.Op == "Reshape" && blocked && len(n.Inputs) == 2:
		e.reshapes = append(e.reshapes, n)
		if target := blocks.def.Constants[n.Inputs[1]]; target != nil && target.Type == tensor.Int64 && target.Shape.Count() == 5 {
			block := tensor.Elements[int64](target)[4]
			e.not8, e.not16 = e.not8 || block != 8, e.not16 || block != 16
		}
	}
}

func (e *evidence) noteConv(n *graph.NodeDef, blocks *blockedValues, readsBlocks bool) {
	w := blocks.weights(n)
	if w == nil {
		e.hidden = true
		return
	}
	filters, inputs, groups := w.Shape[0], w.Shape[1], max(1, n.Attrs.Reader().Int("group", 1))
	switch {
	case !readsBlocks: // It has less than a block of inputs.
		e.not8 = e.not8 || inputs >= 8
	case inputs > 1: // It is not depthwise, and each group has whole blocks.
		e.not16 = e.not16 || inputs%16 != 0 || filters/groups%16 != 0
	}
	e.not16 = e.not16 || filters%16 != 0
	if w.Shape[1:].Count() > 1 {
		e.weights = append(e.weights, w)
	}
	// A ReorderInput fills up the last block of a tensor whose channels the graph may declare.
	if plain, declared := blocks.plainChannels[n.Inputs[0]]; declared {
		e.not8 = e.not8 || inputs*groups-plain >= 8
	}
}

// blockedValues is the values of one graph that are in blocks.
type blockedValues struct {
	def *graph.Def
	// channels has an entry for each: a number of channels that it has at least.
	channels map[string]int
	// plainChannels has those of the graph's inputs, by the name of their copy in blocks.
	plainChannels map[string]int
}

// findBlocked follows values from the blocked operators, through ordinary ones, up to a ReorderOutput.
func findBlocked(def *graph.Def) *blockedValues {
	b := &blockedValues{def, map[string]int{}, map[string]int{}}
	readers, inputs := map[string][]*graph.NodeDef{}, map[string][]graph.Axis{}
	for _, port := range def.Inputs {
		inputs[port.Name] = port.Axes
	}
	var queue []string
	reach := func(n *graph.NodeDef, channels int) {
		if _, seen := b.channels[n.Outputs[0]]; !seen && n.Op != ReorderOutput {
			b.channels[n.Outputs[0]], queue = channels, append(queue, n.Outputs[0])
		}
	}
	for i := range def.Nodes {
		n := &def.Nodes[i]
		if len(n.Inputs) == 0 || len(n.Outputs) == 0 {
			continue
		}
		for _, name := range n.Inputs {
			readers[name] = append(readers[name], n)
		}
		if w := b.weights(n); w != nil {
			reach(n, w.Shape[0])
		} else if n.Op == ReorderInput {
			reach(n, 0)
			axis := 1
			if n.Attrs.Reader().Bool("channels_last", false) {
				axis = 3
			}
			if axes := inputs[n.Inputs[0]]; len(axes) == 4 && axes[axis].Size != graph.Free {
				b.plainChannels[n.Outputs[0]] = axes[axis].Size
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, n := range readers[queue[0]] {
			reach(n, b.channels[queue[0]])
		}
	}
	return b
}

// weights returns those of a Conv, or nil.
func (b *blockedValues) weights(n *graph.NodeDef) *tensor.Tensor {
	if n.Op != Conv || len(n.Inputs) < 2 {
		return nil
	}
	if w := b.def.Constants[n.Inputs[1]]; w != nil && w.Type == tensor.Float32 && len(w.Shape) == 4 {
		return w
	}
	return nil
}
