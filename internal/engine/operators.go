package engine

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
)

// missingOperators counts the nodes of each operator that Plait lacks, in a model and the functions that it calls.
func missingOperators(scope optimize.Scope) map[graph.Op]int {
	nodes, called := map[graph.Op]int{}, map[*graph.Function]bool{}
	for queue := scope.Model.Defs(); len(queue) > 0; queue = queue[1:] {
		for n := range queue[0].AllNodes() {
			switch f := scope.Callee(n); {
			case f != nil && !called[f]:
				called[f], queue = true, append(queue, f.Bind(nil))
			case f == nil && !scope.Knows(n.Op):
				nodes[n.Op]++
			}
		}
	}
	return nodes
}

// checkOperators lists all the missing operators at once.
func checkOperators(name string, scope optimize.Scope) error {
	nodes := missingOperators(scope)
	if len(nodes) == 0 {
		return nil
	}
	var missing []string
	for _, op := range slices.Sorted(maps.Keys(nodes)) {
		missing = append(missing, fmt.Sprintf("%s (%s)", op, count(nodes[op], "node")))
	}
	return graph.Unsupportedf("%s needs %s that Plait lacks: %s", name, count(len(missing), "operator"), strings.Join(missing, ", "))
}

// checkNodes holds a model of any format to the limit.
func checkNodes(model *graph.Model) error {
	var lists []iter.Seq[*graph.NodeDef]
	for _, def := range model.Defs() {
		lists = append(lists, def.AllNodes())
	}
	for _, f := range model.Functions {
		lists = append(lists, f.AllNodes())
	}
	nodes := 0
	for _, list := range lists {
		for range list {
			if nodes++; nodes > graph.MaxNodes {
				return graph.ErrTooManyNodes
			}
		}
	}
	return nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
