package npy

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plait-runtime/plait/core/tensor"
)

const (
	magic     = "\x93NUMPY"
	alignment = 64        // of the elements, from the start of the file
	maxHeader = 1<<16 - 1 // the limit of version 1, which only structured types exceed
)

// typeCodes is NumPy's kind and size of each type.
var typeCodes = map[tensor.Type]string{
	tensor.Float16: "f2", tensor.Float32: "f4", tensor.Float64: "f8", tensor.Bool: "b1",
	tensor.Int8: "i1", tensor.Int16: "i2", tensor.Int32: "i4", tensor.Int64: "i8",
	tensor.Uint8: "u1", tensor.Uint16: "u2", tensor.Uint32: "u4", tensor.Uint64: "u8",
}

// lackedKinds says what an array holds, by the start of a code that is not in typeCodes.
var lackedKinds = map[string]string{
	"O": "pickled Python objects (strings need astype(str) before they are saved)",
	"V": "bytes of no type (as NumPy saves bfloat16 and its kin)",
	"c": "complex numbers", "M": "dates", "m": "durations", "[": "records",
}

// stringUnits is the bytes in a character, by the kind of string.
var stringUnits = map[string]int{"U": runeSize, "S": 1}

// The header is a Python dictionary. Writers differ in its order, quotes, spaces and commas.
var (
	descrEntry   = entry("descr", `['"][<>|=]?\w[^'"]*['"]|\[`)
	fortranEntry = entry("fortran_order", `True|False`)
	shapeEntry   = entry("shape", `\([^)]*\)`)
)

func entry(key, value string) *regexp.Regexp {
	return regexp.MustCompile(`['"]` + key + `['"]\s*:\s*(` + value + `)`)
}

// header describes the elements that follow it.
type header struct {
	elements  tensor.Type
	width     int // the bytes in an element
	unit      int // the bytes in each part of an element that has a byte order
	shape     tensor.Shape
	bigEndian bool
	fortran   bool // whether the first axis varies fastest
}

// readHeader returns the header at the start of r, and how many bytes it took.
func readHeader(r io.Reader) (header, int, error) {
	start := make([]byte, len(magic)+2)
	n, err := io.ReadFull(r, start)
	if seen := min(n, len(magic)); string(start[:seen]) != magic[:seen] {
		return header{}, 0, errors.New("not a NumPy .npy or .npz file")
	}
	if err != nil {
		return header{}, 0, cutShort(err)
	}

	var length [4]byte
	width := len(length)
	switch major := start[len(magic)]; major {
	case 1:
		width = 2
	case 2, 3:
	default:
		return header{}, 0, fmt.Errorf(".npy version %d, expected 1 to 3", major)
	}
	if _, err := io.ReadFull(r, length[:width]); err != nil {
		return header{}, 0, cutShort(err)
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > maxHeader {
		return header{}, 0, fmt.Errorf("the header has %d bytes, and the limit is %d", size, maxHeader)
	}

	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return header{}, 0, cutShort(err)
	}
	h, err := parseHeader(string(text))
	return h, len(start) + width + len(text), err
}

func parseHeader(text string) (header, error) {
	descr := descrEntry.FindStringSubmatch(text)
	fortran := fortranEntry.FindStringSubmatch(text)
	shape := shapeEntry.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return header{}, fmt.Errorf("the header is damaged: %.100q", strings.TrimSpace(text))
	}

	h := header{bigEndian: strings.Contains(descr[1], ">"), fortran: fortran[1] == "True"}
	if err := h.setType(strings.Trim(descr[1], `'"<>|=`)); err != nil {
		return header{}, err
	}
	for field := range strings.FieldsFuncSeq(shape[1], func(r rune) bool { return strings.ContainsRune("(), ", r) }) {
		size, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L.
		if err != nil {
			return header{}, fmt.Errorf("the header is damaged: its shape is %.100q", shape[1])
		}
		h.shape = append(h.shape, size)
	}
	return h, nil
}

func (h *header) setType(code string) error {
	for t, known := range typeCodes {
		if code == known {
			h.elements, h.width, h.unit = t, t.Size(), t.Size()
			return nil
		}
	}
	kind := code[:1]
	if length, err := strconv.ParseUint(code[1:], 10, 31); err == nil && length > 0 && stringUnits[kind] > 0 {
		h.elements, h.width, h.unit = tensor.String, int(length)*stringUnits[kind], stringUnits[kind]
		return nil
	}
	return fmt.Errorf("holds %s, which Plait has no type for", cmp.Or(lackedKinds[kind], fmt.Sprintf("elements of NumPy type %.20q", code)))
}

// dataSize returns the bytes of all the elements.
func (h header) dataSize() (int, error) {
	if h.elements == tensor.String {
		return append(slices.Clone(h.shape), h.width).Bytes(tensor.Uint8)
	}
	return h.shape.Bytes(h.elements)
}

// formatHeader returns what comes before the elements.
func formatHeader(code string, shape tensor.Shape) []byte {
	var sizes strings.Builder
	for _, size := range shape {
		sizes.WriteString(strconv.Itoa(size) + ",")
	}
	text := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }", code, &sizes)

	const start = magic + "\x01\x00"
	text += strings.Repeat(" ", -(len(start)+2+len(text)+1)&(alignment-1)) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(text))), text...)
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file is cut short")
	}
	return err
}
