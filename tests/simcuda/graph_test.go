package simcuda_test

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c client) graph() uintptr { return c.get("cuGraphCreate", 0) }

// add adds to a graph a launch of one thread.
func (c client) add(graph, function uintptr, argument *uintptr, after ...uintptr) (node uintptr, result int) {
	launch := struct {
		function   uintptr
		geometry   [7]uint32
		parameters **uintptr
		_          [3]uintptr
	}{function: function, geometry: [7]uint32{1, 1, 1, 1, 1, 1}, parameters: &argument}
	return c.create("cuGraphAddKernelNode_v2", graph, uintptr(unsafe.Pointer(unsafe.SliceData(after))), uintptr(len(after)), uintptr(unsafe.Pointer(&launch)))
}

func (c client) instantiate(graph uintptr) uintptr {
	defer c.must("cuGraphDestroy", graph)
	return c.get("cuGraphInstantiateWithFlags", graph, 0)
}

func TestGraphs(t *testing.T) {
	check(t, []rule{
		{"a dependency is listed once", invalidValue, "listed twice", func(c client) int {
			graph, function, argument := c.graph(), c.increment(), new(c.memory())
			first, _ := c.add(graph, function, argument)
			_, result := c.add(graph, function, argument, first, first)
			return result
		}},
		{"a dependency is of the same graph", invalidValue, "no node of the graph", func(c client) int {
			function, argument := c.increment(), new(c.memory())
			first, _ := c.add(c.graph(), function, argument)
			_, result := c.add(c.graph(), function, argument, first)
			return result
		}},
		{"a graph does not keep its memory alive", illegalAddress, "increment faulted", func(c client) int {
			graph, memory := c.graph(), c.memory()
			c.add(graph, c.increment(), &memory)
			executable := c.instantiate(graph)
			c.must("cuMemFree_v2", memory)
			c.must("cuGraphLaunch", executable, 0)
			return c.call("cuStreamSynchronize", 0)
		}},
	})
}

func TestAGraphReplaysTheParametersThatItWasGiven(t *testing.T) {
	c := open(t)
	function, given, later := c.increment(), c.word(0), c.word(0)
	stream, graph, argument := c.stream(), c.graph(), new(address(given))
	c.add(graph, function, argument)
	*argument = address(later)
	executable := c.instantiate(graph)
	c.must("cuGraphLaunch", executable, c.stream())
	c.must("cuGraphLaunch", executable, stream)
	c.must("cuGraphExecDestroy", executable)
	assert.Equal(t, success, c.launch(function, single, stream, argument))
	c.must("cuStreamSynchronize", stream)

	assert.Equal(t, []uint32{2, 1}, []uint32{*given, *later})
	counts := c.Counts()
	assert.Equal(t, []int{1, 2, 2, 0}, []int{counts.DirectKernels, counts.GraphKernels, counts.GraphLaunches, counts.Graphs})
}

func TestTheSeedsExposeAMissingDependency(t *testing.T) {
	c := open(t)
	module, result := c.load(strings.Replace(increment, "%r1, 1;", "%r1, %r1;", 1))
	require.Equal(t, success, result)
	add, double := c.increment(), c.get("cuModuleGetFunction", module, uintptr(unsafe.Pointer(text("increment"))))
	for dependencies, want := range []map[uint32]bool{{3: true, 4: true}, {4: true}} {
		seen := map[uint32]bool{}
		for seed := range 8 {
			c.SetSeed(seed)
			graph, word := c.graph(), c.word(1)
			first, _ := c.add(graph, add, new(address(word)))
			c.add(graph, double, new(address(word)), []uintptr{first}[:dependencies]...)
			c.must("cuGraphLaunch", c.instantiate(graph), 0)
			c.must("cuStreamSynchronize", 0)
			seen[*word] = true
		}
		assert.Equal(t, want, seen)
	}
}
