package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	inBothWidths("convert", func() {
		for _, from := range formats {
			for _, to := range formats {
				if to != wholeFloat && (from != float || to != float) {
					convert(from, to)
				}
			}
		}
		addScaledLevels()
		if !wide {
			extremes()
		}
	})
}

// format is a type of element. In a register, each takes a lane.
type format struct {
	name    string
	size    int
	load    instruction // of a vector
	loadOne func(from, to operand.Op)
	pack    instruction // int16 into bytes
}

var (
	float      = &format{"Float", 4, build.VMOVUPS, build.MOVL, nil}
	wholeFloat = &format{"Whole", 4, build.VCVTPS2DQ, build.VCVTSS2SI, nil}
	int16s     = &format{"Int16", 2, build.VPMOVSXWD, build.MOVWLSX, nil}
	formats    = []*format{
		float, wholeFloat, int16s,
		{"Int32", 4, build.VMOVUPS, build.MOVL, nil},
		{"Int8", 1, build.VPMOVSXBD, build.MOVBLSX, build.VPACKSSWB},
		{"Uint8", 1, build.VPMOVZXBD, build.MOVBLZX, build.VPACKUSWB},
	}
)

func lowHalf(v operand.Op) operand.Op { return v.(reg.Vec).AsX() }

func toFloats(x, y operand.Op) { build.VCVTDQ2PS(x, y) }

// piece is some elements of a row: one, or some vectors. With AVX-512, a vector may have a mask.
type piece struct {
	col   reg.Register
	count int
	mask  vec
}

// read returns a piece of a row.
func (f *format) read(row reg.Register, p piece) vec {
	address, v := at(row).Idx(p.col, uint8(f.size)), newVec(max(1, p.count/lanes))
	if p.mask != nil {
		v = zeros(1)
		f.load(address, p.mask[0], v[0])
		return v
	}
	if p.count == 1 {
		element := build.GP32()
		f.loadOne(address, element)
		build.VMOVD(element, lowHalf(v[0]))
		return v
	}
	for i := range v {
		f.load(address.Offset(i*lanes*f.size), v[i])
	}
	return v
}

// write stores a piece of a row, all of whose elements the format can hold.
func (f *format) write(row reg.Register, v vec, p piece) {
	address := at(row).Idx(p.col, uint8(f.size))
	if !wide {
		f.writePacked(address, v, p.count)
		return
	}
	store := map[int]instruction{1: build.VPMOVDB, 2: build.VPMOVDW, 4: build.VMOVUPS}[f.size]
	for i := range v {
		store(slices.Concat(v[i:i+1], p.mask, vec{address.Offset(i * lanes * f.size)})...)
	}
}

// writePacked stores one element, one vector of AVX2 or two.
func (f *format) writePacked(address operand.Mem, v vec, count int) {
	fold := func(pack instruction) {
		high := build.XMM()
		build.VEXTRACTI128(operand.U8(1), v[0], high)
		pack(high, lowHalf(v[0]), lowHalf(v[0]))
	}
	switch {
	case count == 1:
	case f.size == elementSize:
		for i := range v {
			build.VMOVUPS(v[i], address.Offset(i*vectorSize))
		}
		return
	case count == lanes:
		if fold(build.VPACKSSDW); f.size == 1 {
			f.pack(lowHalf(v[0]), lowHalf(v[0]), lowHalf(v[0]))
		}
	default:
		build.VPACKSSDW(v[1], v[0], v[0])
		if build.VPERMQ(operand.U8(0b11011000), v[0], v[0]); f.size == 1 {
			fold(f.pack)
		}
	}
	switch packed := lowHalf(v[0]); count * f.size {
	case 1:
		build.VPEXTRB(operand.U8(0), packed, address)
	case 2:
		build.VPEXTRW(operand.U8(0), packed, address)
	case 4:
		build.VMOVSS(packed, address)
	case 8:
		build.VMOVQ(packed, address)
	case 16:
		build.VMOVUPS(packed, address)
	default:
		build.VMOVUPS(v[0], address)
	}
}

// byColumn returns an addend or a scale for a piece.
type byColumn func(p piece) vec

// listOf reads the list of a parameter or, if that is nil, another parameter for all columns. Only sums
// have lists. The column's number, under a mask, is its place, so with a mask of 0 two vectors serve all.
func (f *format) listOf(list, same string) byColumn {
	all := splat(slot(same))
	if f.size < elementSize || f == float {
		return func(piece) vec { return all }
	}
	start, mask, room := param(list), zero(), build.AllocLocal(2*vectorSize)
	ifEqual(start, 0, func() {
		build.LEAQ(room, start)
		cursor{steps: 2}.store(start, vec{all[0], all[0]})
	}, func() { build.DECQ(mask) })
	return func(p piece) vec {
		place := copyOf(p.col)
		build.ANDQ(mask, place)
		if p.count == 1 {
			return splat(at(start).Idx(place, elementSize))
		}
		return cursor{index: place, steps: p.count / lanes, mask: p.mask}.read(start)
	}
}

// quantizer returns what makes levels of floats, by the parameters divisor, low and high. NaN becomes the least.
func quantizer() func(v vec) vec {
	divisor, least, most := splat(slot("divisor")), splat(slot("low")), splat(slot("high"))
	return func(v vec) vec {
		return apply(lesser.of(greater.of(div.of(v, divisor), least), most), func(x, y operand.Op) { build.VCVTPS2DQ(x, y) })
	}
}

// eachPiece emits a loop over the parameter cols.
func eachPiece(body func(p piece)) {
	if wide {
		eachVector(slot("cols"), 2, func(c cursor) { body(piece{c.index, c.steps * lanes, c.mask}) })
		return
	}
	col := zero()
	for _, count := range []int{2 * lanes, lanes, 1} {
		limit := param("cols")
		build.SUBQ(operand.U8(count-1), limit)
		advance(col, limit, count, func() { body(piece{col: col, count: count}) })
	}
}

func addScaledLevels() {
	function("addScaledLevels", "dst, a, b *int16, cols int, aScale, bScale, divisor, low, high float32", func() {
		dst, a, b, aScale, bScale, quantize := param("dst"), param("a"), param("b"), splat(slot("aScale")), splat(slot("bScale")), quantizer()
		eachPiece(func(p piece) {
			decoded := func(levels reg.Register, scale vec) vec {
				return mul.of(apply(int16s.read(levels, p), toFloats), scale)
			}
			int16s.write(dst, quantize(add.of(decoded(a, aScale), decoded(b, bScale))), p)
		})
	})
}

// convert emits the kernel that takes rows from one format to another.
func convert(from, to *format) {
	const parameters = "dst, src *byte, addends *int32, scales, offsets *float32, rows, cols, dstStride, srcStride, scaled int, " +
		"addend, zero int32, scale, offset, divisor, low, high float32"
	function("convert"+from.name+"To"+to.name, parameters, func() {
		dst, src, addends, scales := param("dst"), param("src"), from.listOf("addends", "addend"), from.listOf("scales", "scale")
		offsets, zeroPoint, quantize := from.listOf("offsets", "offset"), splat(slot("zero")), quantizer()
		some := func(p piece, scaled bool) {
			v := from.read(src, p)
			if from != float {
				if addInts.into(v, v, addends(p)); scaled {
					v = mul.of(apply(v, toFloats), scales(p))
					if from.size == elementSize {
						add.onto(v, offsets(p))
					}
				}
			}
			if to != float {
				if scaled {
					v = quantize(v)
				}
				addInts.into(v, v, zeroPoint)
			}
			to.write(dst, v, p)
		}
		all := func(scaled bool) func() {
			return func() {
				repeat(param("rows"), func() {
					eachPiece(func(p piece) { some(p, scaled) })
					build.ADDQ(slot("dstStride"), dst)
					build.ADDQ(slot("srcStride"), src)
				})
			}
		}
		if from == float || to == float {
			all(true)()
		} else {
			ifEqual(slot("scaled"), 0, all(false), all(true))
		}
	})
}

// extremes emits the kernel that finds the least and the greatest of some elements and 0.
func extremes() {
	function("extremes", "least, greatest, x *float32, count int", func() {
		const unroll = 3
		x, lows, highs, nans := param("x"), zeros(unroll), zeros(unroll), zeros(unroll)
		eachVector(slot("count"), unroll, func(c cursor) {
			v := c.load(x)
			lesser.onto(lows, v)
			greater.onto(highs, v)
			or.onto(nans, unordered.of(v, v))
		})
		nan := across(or, nans)
		storeOne(or.of(across(lesser, lows), nan), at(param("least")))
		storeOne(or.of(across(greater, highs), nan), at(param("greatest")))
	})
}
