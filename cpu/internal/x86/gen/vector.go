package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const elementSize = 4

// The vectors are AVX2's, until a family widens them.
var (
	wide         bool
	lanes        = 8
	vectorSize   = lanes * elementSize
	panelVectors = tileCols / lanes // in a row of a panel
)

// widen has all that follows use the vectors and masks of AVX-512.
func widen() { wide, lanes, vectorSize, panelVectors = true, 2*lanes, 2*vectorSize, panelVectors/2 }

// vec is a value in an unrolled loop: a vector for each step, or one that all steps share.
// Each operation is emitted for all the steps side by side, which hides its latency.
type vec []operand.Op

func (v vec) step(i int) operand.Op { return v[min(i, len(v)-1)] }

func newVec(steps int) vec {
	v := make(vec, steps)
	for i := range v {
		if v[i] = build.YMM(); wide {
			v[i] = build.ZMM()
		}
	}
	return v
}

// fill returns a value in registers of its own, for the given number of steps.
func fill(v vec, steps int) vec {
	filled := newVec(steps)
	for i := range filled {
		build.VMOVUPS(v.step(i), filled[i])
	}
	return filled
}

func zeros(steps int) vec {
	v := newVec(steps)
	for _, step := range v {
		build.VXORPS(step, step, step)
	}
	return v
}

// held returns a value in registers, which is all that an instruction's first source can be.
func held(v vec) vec {
	if operand.IsMem(v[0]) {
		return fill(v, len(v))
	}
	return v
}

// splat returns the float at an address, in every lane.
func splat(address operand.Op) vec {
	v := newVec(1)
	build.VBROADCASTSS(address, v[0])
	return v
}

// storeOne stores the first lane.
func storeOne(v vec, address operand.Mem) { build.VMOVSS(v[0].(reg.Vec).AsX(), address) }

// constants holds the bits of each constant. The table has a whole vector of each, so that they
// serve as operands in memory and take no register.
var constants []uint32

func bits(pattern uint32) vec {
	if !slices.Contains(constants, pattern) {
		constants = append(constants, pattern)
	}
	return vec{operand.NewDataAddr(operand.NewStaticSymbol("constants"), slices.Index(constants, pattern)*vectorSize)}
}

func number(x float64) vec { return bits(math.Float32bits(float32(x))) }

// firstLanes returns the mask of the first count lanes. The count may be out of range either way.
func firstLanes(count reg.Register) vec {
	low, mask := build.XMM(), newVec(1)
	build.VMOVQ(count, low)
	build.VPBROADCASTD(low, mask[0])
	counts := mask[0]
	if wide {
		mask[0] = build.K()
	}
	build.VPCMPGTD(laneNumbers[0], counts, mask[0])
	return mask
}

var laneNumbers = vec{operand.NewDataAddr(operand.NewStaticSymbol("laneNumbers"), 0)}

func writeConstants() {
	build.GLOBL("laneNumbers", attr.RODATA|attr.NOPTR)
	for lane := range lanes {
		build.DATA(lane*elementSize, operand.U32(lane))
	}
	if len(constants) == 0 {
		return
	}
	build.GLOBL("constants", attr.RODATA|attr.NOPTR)
	for i, pattern := range constants {
		for offset := 0; offset < vectorSize; offset += 8 {
			build.DATA(i*vectorSize+offset, operand.U64(uint64(pattern)<<32|uint64(pattern)))
		}
	}
}

type instruction func(operands ...operand.Op)

// into emits dst = a ∘ b, for each step that dst and the operands have.
func (emit instruction) into(dst, a, b vec) vec {
	a = held(a)
	for i := range max(len(a), len(b)) {
		emit(b.step(i), a.step(i), dst[i])
	}
	return dst
}

func (emit instruction) of(a, b vec) vec { return emit.into(newVec(max(len(a), len(b))), a, b) }

// onto emits total = total ∘ v, for the steps that v has.
func (emit instruction) onto(total, v vec) { emit.into(total, total[:len(v)], v) }

// The basic operations. Of greater and lesser, a NaN in either operand gives the second.
var (
	add     = instruction(build.VADDPS)
	sub     = instruction(build.VSUBPS)
	mul     = instruction(build.VMULPS)
	div     = instruction(build.VDIVPS)
	greater = instruction(build.VMAXPS)
	lesser  = instruction(build.VMINPS)
	and     = instruction(build.VANDPS)
	or      = instruction(build.VORPS)
	xor     = instruction(build.VXORPS)
	addInts = instruction(build.VPADDD)
	// addProduct and subProduct change dst by a·b, and timesPlus sets it to dst·a + b.
	addProduct = instruction(build.VFMADD231PS)
	subProduct = instruction(build.VFNMADD231PS)
	timesPlus  = instruction(build.VFMADD213PS)

	below     = comparison(0x11) // false for NaN
	notBelow  = comparison(0x15) // true for NaN
	notAtMost = comparison(0x16) // true for NaN
	unordered = comparison(0x03)
)

func comparison(predicate uint8) instruction {
	return func(operands ...operand.Op) {
		build.VCMPPS(slices.Insert(operands, 0, operand.Op(operand.U8(predicate)))...)
	}
}

// apply returns the result of an instruction that has one source.
func apply(v vec, emit func(source, dst operand.Op)) vec {
	result := newVec(len(v))
	for i := range v {
		emit(v[i], result[i])
	}
	return result
}

func sqrt(v vec) vec { return apply(v, func(x, y operand.Op) { build.VSQRTPS(x, y) }) }

const signBit = 1 << 31

func abs(v vec) vec { return and.of(v, bits(signBit-1)) }

// choose returns negative in the lanes where the sign of by is set, and positive in the others.
func choose(by, negative, positive vec) vec {
	result := newVec(max(len(by), len(negative), len(positive)))
	positive = held(positive)
	for i := range result {
		build.VBLENDVPS(by.step(i), negative.step(i), positive.step(i), result[i])
	}
	return result
}

// clamp lets NaN through. If the bounds cross, the upper one wins.
func clamp(v, low, high vec) vec { return lesser.of(high, greater.of(low, v)) }

// polynomial evaluates the given coefficients, lowest power first.
func polynomial(x vec, coefficients ...float64) vec {
	last := len(coefficients) - 1
	sum := fill(number(coefficients[last]), len(x))
	for _, c := range slices.Backward(coefficients[:last]) {
		timesPlus.into(sum, x, number(c))
	}
	return sum
}

// across combines all the lanes of all the steps, and returns the result in every lane.
func across(combine instruction, v vec) vec {
	total := v[:1]
	for i := 1; i < len(v); i++ {
		total = combine.of(total, v[i:i+1])
	}
	swaps := []func(x, y operand.Op){func(x, y operand.Op) { build.VPERM2F128(operand.U8(1), x, x, y) }}
	if wide {
		swaps = []func(x, y operand.Op){
			func(x, y operand.Op) { build.VSHUFF32X4(operand.U8(0b01001110), x, x, y) },
			func(x, y operand.Op) { build.VSHUFF32X4(operand.U8(0b10110001), x, x, y) },
		}
	}
	for _, swap := range append(swaps,
		func(x, y operand.Op) { build.VPERMILPS(operand.U8(0b01001110), x, y) },
		func(x, y operand.Op) { build.VPERMILPS(operand.U8(0b10110001), x, y) },
	) {
		total = combine.of(total, apply(total, swap))
	}
	return total
}
