package ops

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
)

func init() {
	for name, cell := range recurrentCells {
		register(recurrentOp(name, cell))
	}
}

var recurrentCells = map[graph.Op]recurrentCell{"RNN": rnnCell, "GRU": gruCell, "LSTM": lstmCell}

// recurrentCell is what a recurrent operator does in one time step.
type recurrentCell int

const (
	rnnCell recurrentCell = iota
	gruCell
	lstmCell
)

// gates returns how many blocks of rows the weights have.
func (c recurrentCell) gates() int { return [...]int{rnnCell: 1, gruCell: 3, lstmCell: 4}[c] }

// activations returns those of a node that lists none.
func (c recurrentCell) activations() []string {
	return [...][]string{rnnCell: {"Tanh"}, gruCell: {"Sigmoid", "Tanh"}, lstmCell: {"Sigmoid", "Tanh", "Tanh"}}[c]
}

// The positions of the inputs. Only LSTM has the last two.
const (
	RecurrentX = iota
	RecurrentW
	RecurrentR
	RecurrentB
	recurrentLengths
	RecurrentH
	RecurrentC
	recurrentPeepholes
)

var recurrentInputs = []Input{
	{Name: "X"}, {Name: "W"}, {Name: "R"},
	{Name: "B", Optional: true},
	{Name: "sequence_lens", Types: Indices, Optional: true},
	{Name: "initial_h", Optional: true},
	{Name: "initial_c", Optional: true},
	{Name: "P", Optional: true},
}

// Recurrence is what a back end needs of the attributes of an RNN, a GRU or an LSTM.
type Recurrence struct {
	Directions                    int
	Reverse                       bool // of the last direction
	BatchFirst, LinearBeforeReset bool
	Activations                   []string // in lower case, of one direction after the other
	CellLimit                     float32  // on the size of an LSTM's cell; infinite if it has none
	Ordinary                      bool     // it neither clips, nor couples gates, nor has peepholes
}

// ReadRecurrence reads a node that inference has accepted.
func ReadRecurrence(n *graph.Node) Recurrence {
	r := readRecurrence(&Node{AttrReader: n.Attrs.Reader()}, recurrentCells[n.Op])
	r.Ordinary = math.IsInf(r.clip, 1) && !r.inputForget && n.Input(recurrentPeepholes) == nil
	return r.Recurrence
}

// recurrence is all those attributes.
type recurrence struct {
	Recurrence
	cell        recurrentCell
	hidden      int // 0 if only R tells
	clip        float64
	inputForget bool
	activations [][]gateActivation // by direction
}

func recurrentOp(name graph.Op, cell recurrentCell) Op {
	op := Op{Name: name, Since: 1, T: Floats, Inputs: recurrentInputs[:RecurrentC], MaxOutputs: 2, AnyRank: true}
	if cell == lstmCell {
		op.Inputs, op.MaxOutputs = recurrentInputs, 3
	}
	op.Build = func(n *Node) Operator {
		if n.Version < 7 {
			n.Ignore("output_sequence") // It says only whether the node must have its first output.
		}
		r := readRecurrence(n, cell)
		return Operator{Shape: r.shape, Run: byFloat(n.T, runRecurrence[float32], runRecurrence[float64])(r)}
	}
	return op
}

func readRecurrence(n *Node, cell recurrentCell) *recurrence {
	direction, layout := n.Choice("direction", "forward", "reverse", "bidirectional"), n.Int("layout", 0)
	r := &recurrence{
		Recurrence: Recurrence{
			Directions: 1, Reverse: direction != "forward", BatchFirst: layout == 1,
			LinearBeforeReset: cell == gruCell && n.Bool("linear_before_reset", false),
		},
		cell: cell, hidden: n.Int("hidden_size", 0), clip: float64(n.Float("clip", float32(math.Inf(1)))),
		inputForget: cell == lstmCell && n.Bool("input_forget", false),
	}
	if r.CellLimit = float32(math.Inf(1)); cell == lstmCell {
		r.CellLimit = n.Float(graph.CellLimitAttr, r.CellLimit)
	}
	if direction == "bidirectional" {
		r.Directions = 2
	}
	if layout != 0 && layout != 1 {
		n.Failf("layout is %d, expected 0 or 1", layout)
	}
	if n.Has("hidden_size") && r.hidden <= 0 {
		n.Failf("hidden_size is %d, expected 1 or more", r.hidden)
	}
	if r.clip <= 0 || math.IsNaN(r.clip) {
		n.Failf("clip is %v, expected more than 0", r.clip)
	}
	names, activations := n.Texts("activations"), cell.activations()
	switch want := r.Directions * len(activations); {
	case len(names) == 0:
		names = slices.Repeat(activations, r.Directions)
	case cell == rnnCell && len(names) == 2: // ONNX's own default lists two, whatever the direction.
	case len(names) != want:
		n.Failf("it has %d activations, expected %d", len(names), want)
	}
	for _, name := range names[:min(len(names), r.Directions*len(activations))] {
		r.Activations = append(r.Activations, strings.ToLower(name))
	}
	r.activations = slices.Collect(slices.Chunk(readGateActivations(n, cell, names), len(activations)))
	return r
}

func (r *recurrence) shape(in []*graph.Fact) ([]graph.Shape, error) {
	x, recurrent := shapeOrUnknown(in[RecurrentX], 3), shapeOrUnknown(in[RecurrentR], 3)
	if len(x) != 3 || len(recurrent) != 3 {
		return nil, fmt.Errorf("inputs X and R have ranks %d and %d, expected 3", len(x), len(recurrent))
	}
	directions, hidden := graph.Fixed(r.Directions), recurrent[2]
	if r.hidden > 0 {
		hidden = graph.Fixed(r.hidden)
	}
	batch := x[1]
	y, state := graph.Shape{x[0], directions, batch, hidden}, graph.Shape{directions, batch, hidden}
	if r.BatchFirst {
		batch = x[0]
		y, state = graph.Shape{batch, x[1], directions, hidden}, graph.Shape{batch, directions, hidden}
	}
	rows := hidden.Mul(graph.Fixed(r.cell.gates()))
	for i, want := range []graph.Shape{
		RecurrentX:         x,
		RecurrentW:         {directions, rows, x[2]},
		RecurrentR:         {directions, rows, hidden},
		RecurrentB:         {directions, rows.Add(rows)},
		recurrentLengths:   {batch},
		RecurrentH:         state,
		RecurrentC:         state,
		recurrentPeepholes: {directions, hidden.Mul(graph.Fixed(3))},
	} {
		fact := optional(in, i)
		if fact == nil || !fact.Ranked {
			continue
		}
		if fact.Shape.Differs(want) {
			return nil, fmt.Errorf("input %s has shape %v, expected %v", recurrentInputs[i].Name, fact.Shape, want)
		}
	}
	return []graph.Shape{y, state, slices.Clone(state)}, nil
}
