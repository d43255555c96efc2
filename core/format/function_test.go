package format_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/format"
	"github.com/plait-runtime/plait/core/graph"
)

func onnxFunction(fields ...[]byte) []byte {
	return nested(25, slices.Concat(fields...), text(1, "F"), text(10, "com.acme"))
}

func TestONNXFunctionsAreRead(t *testing.T) {
	reference := onnxAttr("alpha", 1, text(21, "slope"))
	body := onnxAttr("body", 5, nested(6, onnxNode(reference)))
	model := mustRead(t, slices.Concat(
		onnxFunction(text(4, "a"), text(4, "b"), text(5, "c"), text(6, "gain"),
			nested(7, text(4, "Op"), reference, body),
			nested(9, text(1, "ai.onnx"), integer(2, 13)),
			nested(11, text(1, "slope"), single(2, 0.5), integer(20, 1))),
		onnxWith(onnxNode(text(8, "other"))),
		onnxFunction(text(13, "other"), nested(7, text(4, "Op"))),
	))
	require.Len(t, model.Functions, 2)
	assert.Equal(t, "other", model.Main.Nodes[0].Overload)
	assert.Equal(t, 17, model.Functions[graph.FunctionName{Op: "com.acme.F", Overload: "other"}].Def.Nodes[0].Version)

	f := model.Functions[graph.FunctionName{Op: "com.acme.F"}]
	assert.Equal(t, []graph.Port{{Name: "a"}, {Name: "b"}}, f.Def.Inputs)
	assert.Equal(t, []graph.Port{{Name: "c"}}, f.Def.Outputs)
	for want, def := range map[any]*graph.Def{
		float32(0.5): f.Bind(nil), float32(2): f.Bind(graph.Attrs{"slope": float32(2)}), graph.Reference("slope"): f.Def,
	} {
		nodes := slices.Collect(def.AllNodes())
		require.Len(t, nodes, 2)
		for _, n := range nodes {
			assert.Equal(t, want, n.Attrs["alpha"])
			assert.Equal(t, 13, n.Version)
		}
	}
}

func TestONNXFunctionsAreRefused(t *testing.T) {
	for want, data := range map[string][]byte{
		"function com.acme.F is defined twice":             slices.Concat(onnxWith(), onnxFunction(), onnxFunction()),
		`function com.acme.F: input "a" is declared twice`: slices.Concat(onnxWith(), onnxFunction(text(4, "a"), text(4, "a"))),
		`function com.acme.F: node "" has no operator`:     slices.Concat(onnxWith(), onnxFunction(nested(7))),
		`it refers to attribute "slope" of a function`:     onnxWithAttrs(onnxAttr("alpha", 1, text(21, "slope"))),
	} {
		_, err := format.Read(data, nil)
		assert.ErrorContains(t, err, want)
	}
}
