package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// function emits a kernel with the given parameters. The name of one for AVX-512 ends in Wide.
func function(name, parameters string, body func()) {
	if wide {
		name += "Wide"
	}
	build.TEXT(name, 0, "func("+parameters+")")
	build.Pragma("noescape")
	labels = 0
	body()
	build.VZEROUPPER()
	build.RET()
}

// param returns a new register that holds an integer or a pointer parameter.
func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// slot returns a parameter where it lies in memory, for those that need no register.
func slot(name string) operand.Mem {
	basic, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// copyOf returns a new register that holds an integer.
func copyOf(source operand.Op) reg.Register {
	r := build.GP64()
	build.MOVQ(source, r)
	return r
}

// sum returns a new register that holds a + b.
func sum(a, b operand.Op) reg.Register {
	r := copyOf(a)
	build.ADDQ(b, r)
	return r
}

// times returns a new register that holds a multiple.
func times(a operand.Op, factor int) reg.Register {
	r := copyOf(a)
	build.IMUL3Q(operand.U32(factor), r, r)
	return r
}

// local returns a place on the stack, for an integer that changes and has no register.
func local(initial operand.Op) operand.Mem {
	place := build.AllocLocal(pointerSize)
	build.MOVQ(copyOf(initial), place)
	return place
}

func zero() reg.Register {
	r := build.GP64()
	build.XORQ(r, r)
	return r
}

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }

var labels int

func newLabel(purpose string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", purpose, labels))
}

// repeat emits a loop that counts a register or a slot down to zero, from zero or more.
func repeat(count operand.Op, body func()) {
	ifNonZero(count, func() {
		top := newLabel("repeat")
		build.Label(string(top))
		body()
		build.DECQ(count)
		build.JNZ(top)
	})
}

// advance emits a loop that runs while index is below limit, and adds step to it each time.
func advance(index reg.Register, limit operand.Op, step int, body func()) {
	top, done := newLabel("advance"), newLabel("done")
	build.CMPQ(index, limit)
	build.JGE(done)
	build.Label(string(top))
	body()
	build.ADDQ(operand.U32(step), index)
	build.CMPQ(index, limit)
	build.JLT(top)
	build.Label(string(done))
}

// whileAtLeast emits a loop that runs while count is at least a number, and takes step off it each time.
func whileAtLeast(count operand.Op, least, step int, body func()) {
	ifAtLeast(count, least, func() {
		top := newLabel("while")
		build.Label(string(top))
		body()
		build.SUBQ(operand.U32(step), count)
		build.CMPQ(count, operand.U32(least))
		build.JGE(top)
	}, nil)
}

// branch emits then, unless the jump is taken, and otherwise, which may be nil, if it is.
func branch(jump func(target operand.Op), then, otherwise func()) {
	other := newLabel("otherwise")
	jump(other)
	then()
	if otherwise == nil {
		build.Label(string(other))
		return
	}
	done := newLabel("done")
	build.JMP(done)
	build.Label(string(other))
	otherwise()
	build.Label(string(done))
}

func ifNonZero(value operand.Op, body func()) {
	build.CMPQ(value, operand.U8(0))
	branch(build.JEQ, body, nil)
}

func ifEqual(value operand.Op, to int, then, otherwise func()) {
	build.CMPQ(value, operand.U32(to))
	branch(build.JNE, then, otherwise)
}

func ifAtLeast(value operand.Op, least int, then, otherwise func()) {
	build.CMPQ(value, operand.U32(least))
	branch(build.JLT, then, otherwise)
}

func ifBit(value reg.Register, bit int, body func()) {
	build.TESTQ(operand.U32(1<<bit), value)
	branch(build.JEQ, body, nil)
}
