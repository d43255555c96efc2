package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
)

// checkOperators lists all the operators that a model needs and Plait lacks.
func checkOperators(name string, scope optimize.Scope) error {
	nodes := map[graph.Op]int{}
	for n := range scope.Model.Main.AllNodes() {
		if !scope.Knows(n.Op) {
			nodes[n.Op]++
		}
	}
	if len(nodes) == 0 {
		return nil
	}
	var missing []string
	for _, op := range slices.Sorted(maps.Keys(nodes)) {
		missing = append(missing, fmt.Sprintf("%s (%s)", op, count(nodes[op], "node")))
	}
	return graph.Unsupportedf("%s needs %s that Plait lacks: %s", name, count(len(missing), "operator"), strings.Join(missing, ", "))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
