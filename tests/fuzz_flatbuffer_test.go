package tests

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/plaitfile"
)

// These twist the numbers of a flatbuffer, and leave its offsets and strings alone. They have no schema,
// so they guess what is what, and a wrong guess is only another kind of damage.

type flatbuffer []byte

// number returns the unsigned one of so many bytes at a position, or 0 if that lies outside.
func (b flatbuffer) number(at, size int) int {
	var wide [8]byte
	if at >= 0 && at <= len(b)-size {
		copy(wide[:], b[at:at+size])
	}
	return int(binary.LittleEndian.Uint64(wide[:]))
}

// follow returns where the offset at a position leads.
func (b flatbuffer) follow(at int) int { return at + b.number(at, 4) }

// vtable returns the position of that of a table, and its size, which is 0 if no table is there.
func (b flatbuffer) vtable(table int) (at, size int) {
	at = table - int(int32(b.number(table, 4)))
	if size = b.number(at, 2); at == table || size < 4 || size > 64 || size%2 != 0 || b.number(at+2, 2) < 4 || b.number(at+2, 2) > 256 {
		return at, 0
	}
	return at, size
}

// field returns the position of one of a table's, or 0 if it is absent.
func (b flatbuffer) field(table, slot int) int {
	if at, size := b.vtable(table); 4+2*slot < size && b.number(at+4+2*slot, 2) != 0 {
		return table + b.number(at+4+2*slot, 2)
	}
	return 0
}

// numbers is some of one size, in a row.
type numbers struct{ at, size, count int }

// survey finds the numbers of a flatbuffer.
type survey struct {
	flatbuffer
	starts map[int]bool // of all things that were met
	fields []numbers
	lists  []int // of numbers
}

func (s *survey) table(table int) {
	vtable, size := s.vtable(table)
	s.starts[vtable] = true
	end := table + s.number(vtable+2, 2)
	bounds := []int{end}
	for slot := range size/2 - 2 {
		if at := s.field(table, slot); at != 0 && at < end {
			bounds = append(bounds, at)
		}
	}
	slices.Sort(bounds)
	for i, at := range bounds[:len(bounds)-1] {
		switch room, to := bounds[i+1]-at, s.follow(at); {
		case room < 4 || at%4 != 0:
			s.fields = append(s.fields, numbers{at, 1, 1})
		case room >= 8 && at%8 == 0:
			s.fields = append(s.fields, numbers{at, 8, 1})
		case to < end || to%4 != 0 || to+4 > len(s.flatbuffer):
			s.fields = append(s.fields, numbers{at, 4, 1})
		default:
			s.thing(to)
		}
	}
}

// thing visits a table, a string or a list.
func (s *survey) thing(at int) {
	if s.starts[at] {
		return
	}
	s.starts[at] = true
	length := s.number(at, 4)
	_, ofItem := s.vtable(s.follow(at + 4))
	switch _, size := s.vtable(at); {
	case size > 0:
		s.table(at)
	case length == 0 || at+4+length > len(s.flatbuffer):
	case !slices.ContainsFunc(s.flatbuffer[at+4:][:length], func(c byte) bool { return !unicode.IsPrint(rune(c)) }):
	case ofItem > 0 && s.number(at+4, 4) >= 4*length:
		s.fields = append(s.fields, numbers{at, 4, 1})
		for i := range length {
			s.thing(s.follow(at + 4 + 4*i))
		}
	default:
		s.lists = append(s.lists, at)
	}
}

func (d dice) twistFlatbuffer(file []byte) []byte {
	s := survey{flatbuffer: file, starts: map[int]bool{len(file): true}}
	s.thing(s.follow(0))
	starts, all := slices.Sorted(maps.Keys(s.starts)), s.fields
	for _, at := range s.lists { // The size of the items follows from where the next thing starts.
		next, _ := slices.BinarySearch(starts, at+1)
		length, room := s.number(at, 4), starts[next]-at-4
		items := numbers{at + 4, 4, min(length, room/4)}
		if room >= 8*length && items.at%8 == 0 {
			items.size = 8
		}
		all = append(all, numbers{at, 4, 1}, items, items, items)
	}
	chosen := roll(d, all...)
	if chosen.count > 1 && d.IntN(3) == 0 {
		d.twistNumber(file, chosen, all...)
	} else {
		d.twistNumber(file, chosen)
	}
	return file
}

// twistNumber changes one of some numbers, and those that equal it in the other lists, as sizes must agree.
func (d dice) twistNumber(b flatbuffer, n numbers, others ...numbers) {
	if n.count <= 0 || n.at < 0 || n.at+n.size*n.count > len(b) {
		return
	}
	at := n.at + n.size*d.IntN(n.count)
	old := slices.Clone(b[at : at+n.size])
	value := d.integer(int64(b.number(at, n.size)) << (64 - 8*n.size) >> (64 - 8*n.size))
	if isFloat := n.size == 4 && b[at+3]&0x70 == 0x30 || n.size == 4 && b[at+3]&0x70 == 0x40; isFloat {
		value = int64(math.Float32bits(float32(d.float())))
	}
	copy(b[at:at+n.size], binary.LittleEndian.AppendUint64(nil, uint64(value)))
	for _, list := range others {
		for i := 0; i < list.count && list.count == n.count && list.size == n.size; i++ {
			if other := b[list.at+i*n.size:][:n.size]; bytes.Equal(other, old) {
				copy(other, b[at:])
			}
		}
	}
}

// plaitPart is one of a .plait file's two. It is empty if the header does not fit the file.
type plaitPart struct {
	sum         []byte
	index, data flatbuffer
	blobs       [][]byte // the entries of those that lie in data: offset, size and digest
}

func partOf(file flatbuffer, header int) (p plaitPart) {
	if !plaitfile.Recognize(file) || len(file) < headerAt {
		return p
	}
	start, end := indexOf(file, header)
	size := file.number(header+8, 8)
	if start < 0 || end < start || end > len(file) || size < 0 || size > len(file)-device.Align(end) {
		return p
	}
	p = plaitPart{sum: file[header+16:][:8], index: file[start:end], data: file[device.Align(end):][:size]}
	const entrySize = 32
	list := p.index.follow(p.index.field(p.index.follow(0), map[int]int{portableAt: 2, preparedAt: 0}[header]))
	for at, left := list+4, p.index.number(list, 4); left > 0 && at+entrySize <= len(p.index); at, left = at+entrySize, left-1 {
		if offset, size := p.index.number(at, 8), p.index.number(at+8, 8); offset >= 0 && size >= 0 && offset <= len(p.data)-size {
			p.blobs = append(p.blobs, p.index[at:][:entrySize])
		}
	}
	return p
}

func (p plaitPart) blob(entry flatbuffer) []byte {
	return p.data[entry.number(0, 8):][:entry.number(8, 8)]
}

// twistPlait goes mostly for the prepared part, since the other targets twist what the portable one holds.
func (d dice) twistPlait(file []byte) []byte {
	p := partOf(file, roll(d, portableAt, preparedAt, preparedAt, preparedAt))
	if len(p.blobs) > 0 && d.IntN(5) == 0 {
		blob, size := p.blob(roll(d, p.blobs...)), roll(d, 1, 4, 8)
		d.twistNumber(blob, numbers{0, size, len(blob) / size})
	} else {
		d.twistFlatbuffer(p.index)
	}
	return file
}

// sealed gives a .plait file the checksums of what it holds, as if it had been written so.
func sealed(file []byte) []byte {
	for _, header := range []int{portableAt, preparedAt} {
		p := partOf(file, header)
		for _, entry := range p.blobs {
			digest := xxh3.Hash128(p.blob(entry))
			binary.LittleEndian.PutUint64(entry[16:], digest.Lo)
			binary.LittleEndian.PutUint64(entry[24:], digest.Hi)
		}
		if len(p.index) > 0 {
			binary.LittleEndian.PutUint64(p.sum, xxh3.Hash(p.index))
		}
	}
	return file
}
