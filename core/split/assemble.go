package split

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// stage is a part while it is put together.
type stage struct {
	*declarer
	earlier  []*stage
	part     graph.Def // with only the ports that lead to other parts, and the nodes that are new
	members  map[*node]bool
	has      map[string]bool
	gives    map[string]bool // of the model's outputs
	waiting  []*node         // the measuring nodes that it needs
	received int
}

// assemble returns the parts that have the given placed nodes.
func (m *model) assemble(placed [][]*node) []Part {
	var stages []*stage
	d := &declarer{model: m, names: map[string]bool{}, carriers: map[string]string{}}
	for i, nodes := range placed {
		s := &stage{declarer: d, earlier: stages, members: map[*node]bool{}, has: map[string]bool{}, gives: map[string]bool{}}
		s.part.Constants = map[string]*tensor.Tensor{}
		for _, n := range nodes {
			s.include(n)
		}
		stages = append(stages, s)
		for _, name := range namesOf(m.def.Outputs) {
			if (s.has[name] || i == len(placed)-1) && !slices.ContainsFunc(stages, func(t *stage) bool { return t.gives[name] }) {
				s.need(name)
				s.gives[name] = true
			}
		}
		for ; len(s.waiting) > 0; s.waiting = s.waiting[1:] {
			s.measure(s.waiting[0])
		}
	}
	// An input that nothing reads is still one that a run is given.
	for _, port := range m.def.Inputs {
		if holder(stages, port.Name) == nil {
			stages[0].need(port.Name)
		}
	}
	parts := make([]Part, len(stages))
	for i, s := range stages {
		parts[i] = s.finish(len(stages))
	}
	return parts
}

// holder returns the first stage that has a value, or nil.
func holder(stages []*stage, name string) *stage {
	if i := slices.IndexFunc(stages, func(s *stage) bool { return s.has[name] }); i >= 0 {
		return stages[i]
	}
	return nil
}

// include gives the stage a node, and all that it reads.
func (s *stage) include(n *node) {
	s.admit(n)
	s.need(n.reads...)
}

func (s *stage) admit(n *node) {
	s.members[n] = true
	for _, name := range n.Outputs {
		s.has[name] = true
	}
}

// need gives the stage some values. It keeps its own queue, since a file decides the depth.
func (s *stage) need(names ...string) {
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if s.has[name] {
			continue
		}
		s.has[name] = true
		switch n := s.producers[name]; {
		case n == nil:
			if t := s.def.Constants[name]; t != nil {
				s.part.Constants[name] = t
			}
		case n.role == copied:
			s.admit(n)
			queue = append(queue, n.reads...)
		case n.role == measuring:
			s.waiting = append(s.waiting, n)
		default:
			s.receive(holder(s.earlier, name), s.port(name))
			s.received += s.bytes(name)
		}
	}
}

// receive adds a port to both ends, and reports whether it is new to the sender.
func (s *stage) receive(from *stage, port graph.Port) bool {
	s.part.Inputs = append(s.part.Inputs, port)
	if from.gives[port.Name] || slices.ContainsFunc(from.part.Outputs, func(p graph.Port) bool { return p.Name == port.Name }) {
		return false
	}
	from.part.Outputs = append(from.part.Outputs, port)
	return true
}

// measure gives the stage the result of a Shape. If only an earlier stage has its input, the sizes
// come as the further axes of an empty tensor. Those have names, which the elements of a list would
// not, so the optimizer still knows which sizes are equal.
func (s *stage) measure(n *node) {
	from := holder(s.earlier, n.reads[0])
	if from == nil || s.has[n.reads[0]] {
		s.include(n)
		return
	}
	sizes := n.Outputs[0]
	port := s.carrier(sizes)
	s.add("Shape", graph.Attrs{"start": int64(1)}, sizes, port.Name)
	if !s.receive(from, port) {
		return
	}
	if !from.has[sizes] {
		from.include(n)
	}
	zero, shape := s.unused(sizes+"/zero"), s.unused(sizes+"/shape")
	from.part.Constants[zero] = tensor.Vector[int64](0)
	from.add("Concat", graph.Attrs{"axis": int64(0)}, shape, zero, sizes)
	from.add("ConstantOfShape", nil, port.Name, shape)
}

func (s *stage) add(op graph.Op, attrs graph.Attrs, output string, inputs ...string) {
	s.part.Nodes = append(s.part.Nodes, graph.NodeDef{Op: op, Version: graph.Newest, Inputs: inputs, Outputs: []string{output}, Attrs: attrs})
}

// finish puts the model's own ports, in its order, before those that lead to other parts.
func (s *stage) finish(stages int) (p Part) {
	def := &graph.Def{Constants: s.part.Constants}
	p.Model = &graph.Model{Format: "plait", Producer: s.Model.Producer, Metadata: s.metadata(stages), Main: def}
	p.Model.Functions = map[graph.FunctionName]*graph.Function{}
	for _, port := range s.def.Inputs {
		if s.has[port.Name] {
			def.Inputs = append(def.Inputs, s.input(port, s.part.Inputs))
		}
	}
	for _, port := range s.def.Outputs {
		if s.gives[port.Name] && !slices.Contains(namesOf(def.Outputs), port.Name) {
			def.Outputs = append(def.Outputs, port)
		}
	}
	def.Inputs, def.Outputs = append(def.Inputs, s.part.Inputs...), append(def.Outputs, s.part.Outputs...)

	held := weights{}
	for _, t := range def.Constants {
		held.add(t)
	}
	for _, n := range s.nodes {
		if s.members[n] {
			def.Nodes, p.Cost = append(def.Nodes, *n.NodeDef), p.Cost+time.Duration(n.cost)
			s.within(n.NodeDef, held.add, p.Model.Functions)
		}
	}
	for _, size := range held {
		p.Weights += size
	}
	def.Nodes, p.Received = append(def.Nodes, s.part.Nodes...), s.received
	return p
}

// metadata adds the keys that docs/split.md lists to the model's own.
func (s *stage) metadata(stages int) graph.Metadata {
	list := func(ports []graph.Port) string {
		text, _ := json.Marshal(namesOf(ports)) // Strings cannot fail.
		return string(text)
	}
	metadata := s.Model.Metadata
	metadata.Custom = maps.Clone(metadata.Custom)
	metadata.Set("plait.stage", strconv.Itoa(len(s.earlier)))
	metadata.Set("plait.stages", strconv.Itoa(stages))
	metadata.Set("plait.inputs", list(Required(s.def)))
	metadata.Set("plait.outputs", list(s.def.Outputs))
	metadata.Set("plait.defaults", list(slices.DeleteFunc(slices.Clone(s.def.Inputs), func(p graph.Port) bool { return s.part.Constants[p.Name] == nil })))
	return metadata
}
