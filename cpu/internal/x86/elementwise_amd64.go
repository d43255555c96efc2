package x86

import (
	"math"

	"github.com/plait-runtime/plait/cpu/internal/isa"
)

var mapByKind = [...]func(dst, src *float32, rows, cols, dstStride, srcStride int, a, b float32){
	isa.Clamp: mapClamp, isa.LeakyRelu: mapLeakyRelu, isa.HardSigmoid: mapHardSigmoid, isa.HardSwish: mapHardSwish,
	isa.Sigmoid: mapSigmoid, isa.Swish: mapSwish, isa.Tanh: mapTanh, isa.Gelu: mapGelu, isa.GeluTanh: mapGeluTanh,
	isa.Exp: mapExp, isa.Sqrt: mapSqrt, isa.Reciprocal: mapReciprocal, isa.Neg: mapNeg, isa.Abs: mapAbs, isa.Copy: mapCopy,
	isa.Erf: mapErf, isa.Log: mapLog, isa.Power: mapPower, isa.Sin: mapSin, isa.Cos: mapCos, isa.Elu: mapElu,
	isa.Softplus: mapSoftplus, isa.Mish: mapMish, isa.Floor: mapFloor, isa.Ceil: mapCeil, isa.Round: mapRound,
}

func (set) Map(f isa.Function, dst, src isa.Matrix, rows, cols int) {
	mapByKind[f.Kind](matrix(dst, rows, cols), matrix(src, rows, cols), rows, cols, dst.Stride*elementSize, src.Stride*elementSize, f.A, f.B)
	switch f.Kind {
	case isa.Sin:
		finishAngles(math.Sin, dst, rows, cols)
	case isa.Cos:
		finishAngles(math.Cos, dst, rows, cols)
	}
}

// finishAngles applies f to the huge angles, which the kernels leave as they are.
func finishAngles(f func(float64) float64, m isa.Matrix, rows, cols int) {
	for ; rows > 0; rows, m.Data = rows-1, m.Data[min(m.Stride, len(m.Data)):] {
		var squares float32
		if sumSquaresOfRows(&squares, first(m.Data, cols), 1, cols, 0, 0.5); squares <= float32(cols) {
			continue
		}
		for i, x := range m.Data[:cols] {
			if x > 2 || x < -2 {
				m.Data[i] = float32(f(float64(x)))
			}
		}
	}
}

var combineByOperator = [...][3]func(dst, a, b *float32, rows, cols, dstStride, aStride, bStride int){
	isa.Add:   {addRows, addRepeatedLeft, addRepeatedRight},
	isa.Sub:   {subRows, subRepeatedLeft, subRepeatedRight},
	isa.Mul:   {mulRows, mulRepeatedLeft, mulRepeatedRight},
	isa.Div:   {divRows, divRepeatedLeft, divRepeatedRight},
	isa.Max:   {maxRows, maxRepeatedLeft, maxRepeatedRight},
	isa.Min:   {minRows, minRepeatedLeft, minRepeatedRight},
	isa.PRelu: {pReluRows, pReluRepeatedLeft, pReluRepeatedRight},
}

func (set) Combine(op isa.Operator, dst, a, b isa.Matrix, rows, cols int) {
	combineByOperator[op][flag(a.Repeated)+2*flag(b.Repeated)](
		matrix(dst, rows, cols), matrix(a, rows, cols), matrix(b, rows, cols),
		rows, cols, dst.Stride*elementSize, a.Stride*elementSize, b.Stride*elementSize)
}

func (set) Softmax(dst, src isa.Matrix, rows, cols int) {
	softmaxRows(matrix(dst, rows, cols), matrix(src, rows, cols), rows, cols, dst.Stride*elementSize, src.Stride*elementSize)
}

func (set) Mask(scores, mask isa.Matrix, rows, cols int, floor float32) {
	kernel := maskRows
	if mask.Repeated {
		kernel = maskRepeated
	}
	kernel(matrix(scores, rows, cols), matrix(mask, rows, cols), rows, cols, scores.Stride*elementSize, mask.Stride*elementSize, floor)
}

func (set) Normalize(dst, src []float32, n isa.Norm) {
	length := len(n.Scale)
	normalizeRows(first(dst, len(src)), first(src, len(src)), first(n.Scale, length), firstOrNil(n.Bias, length),
		len(src)/length, length, flag(n.Center), float32(length), n.Epsilon)
}
