package npy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// NumPy pads the strings of an array with zeros to one length. Each character is a code point of four
// bytes, or in an array of bytes just one.
const runeSize = 4

// decodeStrings returns the tensor of data that is in row-major and little-endian order.
func decodeStrings(h header, data []byte) (_ *tensor.Tensor, err error) {
	var text []byte
	encoding := tensor.EncodeTexts(h.shape, tensor.Indexed(h.shape.Count(), func(i int) []byte {
		element := data[i*h.width:][:h.width]
		if h.unit == runeSize {
			text = text[:0]
			for _, r := range tensor.As[rune](element) {
				if !utf8.ValidRune(r) && err == nil {
					err = fmt.Errorf("string %d has the code %#x, which is no character", i, uint32(r))
				}
				text = utf8.AppendRune(text, r)
			}
			element = text
		}
		return bytes.TrimRight(element, "\x00")
	}))
	if err != nil {
		return nil, err
	}
	t := &tensor.Tensor{Type: tensor.String, Shape: h.shape}
	if t.Data, err = device.Make(encoding.Size); err != nil {
		return nil, err
	}
	encoding.Write(t.Data)
	return t, nil
}

func writeStrings(w io.Writer, t *tensor.Tensor) error {
	length := 1
	for i := range t.Shape.Count() {
		text := tensor.Text(t, i)
		if !utf8.Valid(text) || bytes.HasSuffix(text, []byte{0}) {
			return fmt.Errorf("string %d is %.40q, and NumPy's strings hold only Unicode that does not end in a zero", i, text)
		}
		length = max(length, utf8.RuneCount(text))
	}
	// A buffered writer keeps its first failure for Flush.
	buffered, element := bufio.NewWriter(w), make([]byte, length*runeSize)
	_, _ = buffered.Write(formatHeader(fmt.Sprint("U", length), t.Shape))
	for i := range t.Shape.Count() {
		filled := element[:0]
		for _, r := range string(tensor.Text(t, i)) {
			filled = binary.LittleEndian.AppendUint32(filled, uint32(r))
		}
		clear(element[len(filled):])
		_, _ = buffered.Write(element)
	}
	return buffered.Flush()
}
