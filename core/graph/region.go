package graph

import "slices"

// Within lets change rewrite some of the nodes as a graph of their own, and returns the nodes that
// it leaves. What the other nodes compute are inputs there, so no rule can see across the border.
func (g *Graph) Within(inside func(n *Node) bool, change func(region *Graph) error) ([]*Node, error) {
	region := &Graph{}
	var others []*Node
	for _, n := range g.Nodes {
		if inside(n) {
			region.Nodes = append(region.Nodes, n)
		} else {
			others = append(others, n)
		}
	}
	if len(others) == 0 {
		err := change(g)
		return g.Nodes, err
	}

	// Each place outside that reads the region is one of its outputs.
	var readers []**Value
	read := func(values []*Value) {
		for i, v := range values {
			if v != nil && v.Producer != nil && inside(v.Producer) {
				region.Outputs, readers = append(region.Outputs, v), append(readers, &values[i])
			}
		}
	}
	read(g.Outputs)
	for _, n := range others {
		read(n.Inputs)
	}
	for _, n := range others {
		setProducer(n.Outputs, nil)
	}
	err := change(region)
	for _, n := range others {
		setProducer(n.Outputs, n)
	}
	if err != nil {
		return nil, err
	}
	for i, reader := range readers {
		*reader = region.Outputs[i]
	}
	g.Nodes, err = sorted(interleave(g.Nodes, region.Nodes, inside))
	return region.Nodes, err
}

func setProducer(values []*Value, producer *Node) {
	for _, v := range values {
		v.Producer = producer
	}
}

// interleave spreads the region's new nodes over the places of its old ones, so that the whole
// stays close to the order of the file, which keeps lifetimes short.
func interleave(old, region []*Node, inside func(n *Node) bool) []*Node {
	places := len(slices.DeleteFunc(slices.Clone(old), func(n *Node) bool { return !inside(n) }))
	var nodes []*Node
	for _, n := range old {
		if !inside(n) {
			nodes = append(nodes, n)
			continue
		}
		share := len(region) / places
		nodes, region, places = append(nodes, region[:share]...), region[share:], places-1
	}
	return nodes
}
