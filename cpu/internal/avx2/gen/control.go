package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// function emits a kernel with the given parameters.
func function(name, parameters string, body func()) {
	build.TEXT(name, attr.NOSPLIT, "func("+parameters+")")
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

func ifNonZero(value operand.Op, body func()) {
	done := newLabel("done")
	build.CMPQ(value, operand.U8(0))
	build.JEQ(done)
	body()
	build.Label(string(done))
}

func ifEqual(value operand.Op, to int, then, otherwise func()) {
	other, done := newLabel("otherwise"), newLabel("done")
	build.CMPQ(value, operand.U8(to))
	build.JNE(other)
	then()
	build.JMP(done)
	build.Label(string(other))
	otherwise()
	build.Label(string(done))
}
