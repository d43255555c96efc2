package onnx

import (
	"fmt"
	"maps"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/graph"
)

func (r *reader) addFunction(model *graph.Model, message field) error {
	function := &graph.Function{Def: &graph.Def{}, Defaults: graph.Attrs{}}
	var domain, name string
	var inputs []graph.Port
	imports := map[string]int{}
	for f := range message.fields() {
		switch f.number {
		case functionName:
			name = f.text()
		case functionDomain:
			domain = domainOf(f)
		case functionOverload:
			function.Name.Overload = f.text()
		case functionInput:
			inputs = append(inputs, graph.Port{Name: f.text()})
		case functionOutput:
			function.Def.Outputs = append(function.Def.Outputs, graph.Port{Name: f.text()})
		case functionOpsetImport:
			importOpset(imports, f)
		}
	}
	function.Name.Op = graph.OpIn(domain, name)
	if model.Functions[function.Name] != nil {
		return fmt.Errorf("function %v is defined twice", function.Name)
	}
	if model.Functions == nil {
		model.Functions = map[graph.FunctionName]*graph.Function{}
	}
	model.Functions[function.Name] = function

	countNodes(message, functionNode)
	inner := *r
	inner.inFunction, inner.opsets = true, maps.Clone(r.opsets)
	maps.Copy(inner.opsets, imports)
	err := define.Inputs(function.Def, inputs, r.irVersion)
	for f := range message.fields() {
		switch {
		case err != nil:
		case f.number == functionNode:
			err = inner.addNode(function.Def, f)
		case f.number == functionDefault: // A default can refer to no other attribute.
			err = r.addAttribute(function.Defaults, f)
		}
	}
	if err != nil {
		return fmt.Errorf("function %v: %w", function.Name, err)
	}
	return nil
}
