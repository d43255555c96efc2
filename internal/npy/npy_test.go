package npy

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
)

// The files that NumPy itself writes and reads are tested through the command line, in Python.

func npyFile(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header))), header+data...)
}

func shaped(descr, shape, data string) []byte {
	return npyFile("{'descr': "+descr+", 'fortran_order': False, 'shape': "+shape+", }\n", data)
}

// archiveClaiming returns a .npz file whose directory says what it is told to of its one member.
func archiveClaiming(t *testing.T, member []byte, size uint64) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	w, err := archive.CreateRaw(&zip.FileHeader{
		Name: "x.npy", CRC32: 1, CompressedSize64: uint64(len(member)), UncompressedSize64: size,
	})
	require.NoError(t, err)
	_, err = w.Write(member)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return file.Bytes()
}

func readFirst(t *testing.T, content []byte) (*tensor.Tensor, error) {
	path := filepath.Join(t.TempDir(), "array")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Arrays[0].Read()
}

func TestReadsTheHeadersOfOtherWriters(t *testing.T) {
	for name, header := range map[string]string{
		"no last comma":     "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3)}\n",
		"no spaces":         "{'descr':'<u1','fortran_order':False,'shape':(2,3,)}",
		"another order":     `{"shape": (2, 3), "fortran_order": False, "descr": "u1"}`,
		"sizes of Python 2": "{'descr': '|u1', 'fortran_order': False, 'shape': (2L, 3L), }\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readFirst(t, npyFile(header, "abcdef"))
			require.NoError(t, err)
			assert.Equal(t, tensor.Of(tensor.Shape{2, 3}, []byte("abcdef")), got)
		})
	}
}

func TestSaysWhatIsWrongWithAFile(t *testing.T) {
	good := shaped("'|u1'", "(2,)", "ab")
	for name, test := range map[string]struct {
		content []byte
		message string
	}{
		"empty":                 {nil, "the file is empty"},
		"foreign":               {[]byte("1,2\n"), "not a NumPy .npy or .npz file"},
		"a later version":       {[]byte(magic + "\x04\x00"), ".npy version 4, expected 1 to 3"},
		"a huge header":         {[]byte(magic + "\x02\x00\xff\xff\xff\xff"), "the header has 4294967295 bytes"},
		"a missing entry":       {npyFile("{'descr': '<f4'}", ""), "the header is damaged"},
		"a size of letters":     {shaped("'<f4'", "(n,)", ""), `its shape is "(n,)"`},
		"a negative size":       {shaped("'<f4'", "(-1,)", ""), "negative size"},
		"sizes that overflow":   {shaped("'<f4'", "(4294967296, 4294967296)", ""), "too large"},
		"a huge shape":          {shaped("'<f4'", "(1000000000000,)", "abcd"), "takes 4000000000000 bytes, and there are 4"},
		"two arrays":            {bytes.Repeat(good, 2), "more than its array"},
		"records":               {shaped("[('a', '<f4')]", "(1,)", "abcd"), "holds records"},
		"an unknown type":       {shaped("'<f16'", "(0,)", ""), `NumPy type "f16"`},
		"bfloat16":              {shaped("'<V2'", "(1,)", "ab"), "as NumPy saves bfloat16"},
		"strings of no length":  {shaped("'<U0'", "(1000000000000,)", ""), `NumPy type "U0"`},
		"strings that overflow": {shaped("'<U2000000000'", "(4294967296,)", ""), "too large"},
		"half a character":      {shaped("'<U1'", "(1,)", "\x00\xd8\x00\x00"), "string 0 has the code 0xd800"},
		"a wrong checksum":      {archiveClaiming(t, good, uint64(len(good))), "checksum"},
		"a huge member":         {archiveClaiming(t, good, 1<<40), "cannot hold 1099511627776"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := readFirst(t, test.content)
			assert.ErrorContains(t, err, test.message)
		})
	}
}

func TestAFileCutAnywhereIsCutShort(t *testing.T) {
	x := tensor.Vector[float32](1, 2, 3)
	var plain, archive bytes.Buffer
	require.NoError(t, Write(&plain, x))
	require.NoError(t, WriteArchive(&archive, []string{"x"}, []tensor.Tensor{*x}))
	assert.Zero(t, (plain.Len()-len(x.Data))%alignment)

	for _, whole := range [][]byte{plain.Bytes(), archive.Bytes()} {
		got, err := readFirst(t, whole)
		require.NoError(t, err)
		assert.Equal(t, x, got)
		for size := 1; size < len(whole); size++ {
			_, err := readFirst(t, whole[:size])
			assert.ErrorContains(t, err, "cut short", "at %d bytes", size)
		}
	}
}

func TestSaysWhatAFileCannotHold(t *testing.T) {
	text := func(s string) *tensor.Tensor { return tensor.EncodeStrings(tensor.Shape{}, []string{s}).Tensor() }
	for message, value := range map[string]*tensor.Tensor{
		`"y": NumPy's files cannot hold bfloat16`: tensor.Narrow(tensor.BFloat16, tensor.Shape{}, []int64{1}),
		"cannot hold sequence(float32)":           tensor.EncodeItems(tensor.SequenceOf(tensor.Float32)).Tensor(),
		`string 0 is "\xff"`:                      text("\xff"),
		`string 0 is "a\x00"`:                     text("a\x00"),
	} {
		assert.ErrorContains(t, WriteArchive(io.Discard, []string{"y"}, []tensor.Tensor{*value}), message)
	}
}
