package x86

import "github.com/plait-runtime/plait/cpu/internal/isa"

func (set) MultiplyStep(sums, row, panels []float32) {
	count := (len(sums) + isa.TileCols - 1) / isa.TileCols
	multiplyStep(first(sums, 0), first(row, 0), first(panels, count*len(row)*isa.CodeRow), len(sums)/lanes, len(row))
}

var weighStepByFormat = [...]func(sums, weights *float32, src *byte, channels, taps int, addend int32){
	isa.Int16: weighStepOfInt16, isa.Int8: weighStepOfInt8, isa.Uint8: weighStepOfUint8,
}

func (set) WeighStep(sums, weights []float32, format isa.Format, rows []byte, zero int32) {
	weighStepByFormat[format](first(sums, 0), first(weights, 0), first(rows, len(weights)*format.Size()), len(sums), len(weights)/len(sums), -zero)
}
