package cpu

import (
	"fmt"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// factor says where the right operand of a product has its elements. It has taps·depth rows.
type factor struct {
	taps, depth, cols           int
	tapStep, depthStep, colStep int
}

func (f factor) panels() int    { return ceilDiv(f.cols, isa.TileCols) }
func (f factor) panelSize() int { return f.taps * f.depth * isa.TileCols }

// pack copies the columns of one panel, in the order that the microkernel reads them.
func (f factor) pack(set isa.Set, dst, src []float32, panel int) {
	if f.panelSize() == 0 {
		return
	}
	first := panel * isa.TileCols
	cols := min(isa.TileCols, f.cols-first)
	if cols < isa.TileCols {
		clear(dst[:f.panelSize()]) // Stray subnormals would slow the lanes that are not stored.
	}
	for tap := range f.taps {
		to := isa.Matrix{Data: dst[tap*f.depth*isa.TileCols:], Stride: isa.TileCols}
		from := src[first*f.colStep+tap*f.tapStep:]
		switch {
		case f.colStep == 1:
			set.Map(isa.Function{Kind: isa.Copy}, to, isa.Matrix{Data: from, Stride: f.depthStep}, f.depth, cols)
		case f.depthStep == 1:
			set.Transpose(to, isa.Matrix{Data: from, Stride: f.colStep}, cols, f.depth)
		default:
			for row := range f.depth {
				for col := range cols {
					to.Data[row*isa.TileCols+col] = from[row*f.depthStep+col*f.colStep]
				}
			}
		}
	}
}

// packRows is how many rows of a wide matrix are taken across all its panels together. A panel that
// went down all the rows would touch a new page for each.
const packRows = 32

// packAll packs all the panels, one after another.
func (f factor) packAll(set isa.Set, dst, src []float32) {
	part, size := f, f.panelSize()
	for row := 0; row < f.depth; row += part.depth {
		if f.taps == 1 && f.colStep == 1 {
			part.depth = min(packRows, f.depth-row)
		}
		for panel := range f.panels() {
			part.pack(set, dst[panel*size+row*isa.TileCols:], src[row*f.depthStep:], panel)
		}
	}
}

// packConstant returns all the panels of a constant that holds several factors, step apart.
func (s site) packConstant(source *tensor.Tensor, f factor, factors, step int) ([]byte, error) {
	if f.panelSize() == 0 {
		return nil, nil
	}
	recipe := weights.Recipe{Name: fmt.Sprint("panels", isa.TileCols, f, factors, step), Version: 1}
	return s.store.Prepare(source, recipe, factors*f.panels()*f.panelSize()*floatSize, func(dst []byte) {
		for i := range factors {
			f.packAll(s.set, tensor.As[float32](dst)[i*f.panels()*f.panelSize():], floats(source)[i*step:])
		}
	})
}
