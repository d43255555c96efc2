package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// link links nodes written as "output=input,input", each an operator named after its output, with
// the input x and the output y.
func link(nodes ...string) (*graph.Graph, error) {
	def := &graph.Def{Outputs: []graph.Port{{Name: "y"}}}
	for _, node := range nodes {
		output, inputs, _ := strings.Cut(node, "=")
		def.Nodes = append(def.Nodes, graph.NodeDef{Op: graph.Op(output), Inputs: strings.Split(inputs, ","), Outputs: []string{output}})
	}
	return graph.Link(def, []string{"x"}, []graph.Fact{{}})
}

func TestLinkOrdersNodes(t *testing.T) {
	for want, nodes := range map[string][]string{
		"b a y": {"b=x", "a=x", "y=a,b"},
		"a b y": {"y=a,b,a", "b=a", "a=x,,"},
	} {
		g, err := link(nodes...)
		require.NoError(t, err)
		assert.Equal(t, want, graphtest.Ops(g))
	}
}

func TestLinkTakesALongChainBackwards(t *testing.T) {
	nodes := []string{"y=v0"}
	for i := range 100_000 {
		nodes = append(nodes, fmt.Sprintf("v%d=v%d", i, i+1))
	}
	g, err := link(append(nodes, "v100000=x")...)
	require.NoError(t, err)
	assert.Equal(t, graph.Op("v100000"), g.Nodes[0].Op)
}

func TestLinkRefuses(t *testing.T) {
	for want, nodes := range map[string][]string{
		`node for "y" (y): nothing defines its input "z"`: {"y=z"},
		`its output "x" is defined twice`:                 {"x=y"},
		`nothing defines output "y"`:                      {"a=x"},
		"it depends on its own result":                    {"a=y", "y=a"},
	} {
		_, err := link(nodes...)
		assert.ErrorContains(t, err, want)
	}
}

func TestLinkFindsWhatInnerGraphsCapture(t *testing.T) {
	for _, c := range []struct{ name, reads, want, err string }{
		{name: "an outer value, once", reads: "x", want: "x"},
		{name: "no input of a graph between", reads: "graph0.0", want: "x"},
		{name: "a value that a later node defines", reads: "n2.0", want: "n2.0 x"},
		{name: "no unknown value", reads: "ghost", err: `nothing defines "ghost", which a graph in its attributes reads`},
		{name: "not the node's own result", reads: "n1.0", err: "it depends on its own result"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := graphtest.New(1)
			b.With("Outer", graph.Attrs{"body": b.Sub(1, func([]string) []string {
				return []string{b.With("Inner", graph.Attrs{"body": b.Sub(0, func([]string) []string { return []string{c.reads} })}, "x")}
			})})
			b.Op("Later", "x")
			g, err := graph.Link(&b.Def, []string{"x"}, []graph.Fact{{}})
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			outer := g.Nodes[len(strings.Fields(c.want))-1]
			assert.Equal(t, strings.Fields(c.want), outer.Captures)
			assert.Len(t, outer.Inputs, len(outer.Captures))
		})
	}
}

func TestRewriteKeepsWhatOthersStillRead(t *testing.T) {
	g, err := link("a=x", "b=a", "c=b", "d=a", "y=c,d")
	require.NoError(t, err)
	var usedOnce bool
	require.NoError(t, g.Rewrite(func(*graph.Node) error { return nil }, func(p *graph.Patch, n *graph.Node) []*graph.Value {
		switch n.Op {
		case "c":
			p.Add("unused", nil, n.Inputs[0])
			return nil
		case "b":
			return []*graph.Value{p.Add("e", nil, g.Inputs[0])}
		case "d":
			usedOnce = n.Inputs[0].UsedOnce()
		}
		return nil
	}))
	assert.Equal(t, "a e c d y", graphtest.Ops(g))
	assert.True(t, usedOnce)
}
