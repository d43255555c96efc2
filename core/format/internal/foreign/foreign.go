// Package foreign tells the files that users have in the place of a model or of its weights.
//
// It is implementation, not public API.
package foreign

import (
	"bytes"
	"errors"
	"regexp"
	"unicode"
	"unicode/utf8"
)

// head is as much of a file as tells its kind.
const head = 1024

// signatures has what the files of each kind begin with.
var signatures = []struct {
	offset      int
	magic, kind string
}{
	{0, "PK\x03\x04", "a zip archive, such as a PyTorch checkpoint or an .npz"},
	{0, "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", "a PyTorch checkpoint"},
	{0, "\x1f\x8b\x08", "compressed with gzip"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd"},
	{0, "\xfd7zXZ\x00", "compressed with xz"},
	{257, "ustar", "a tar archive"},
	{0, "\x89HDF\r\n", "an HDF5 file, such as Keras saves"},
	{0, "GGUF", "a GGUF file"},
	{0, "\x93NUMPY", "a NumPy array"},
	{7, "\x00{\"", "a safetensors file"},
}

// markup is how pages begin, and the errors of storage services. Its length keeps it from matching weights.
var markup = regexp.MustCompile(`^(?i)\x{feff}?\s*(<!doctype html|<html[\s>]|<\?xml version|<!--[\s\S]*<html[\s>])`)

var errWebPage = errors.New("the file is a web page, not a model or its weights; its download may have failed")

// Substitute fails for what a download or a checkout leaves where it could not get the real file.
func Substitute(data []byte) error {
	switch {
	case len(data) < head && bytes.HasPrefix(data, []byte("version https://git-lfs.")):
		return errors.New(`the file is a Git LFS pointer; fetch its content with "git lfs pull"`)
	case markup.Match(data[:min(len(data), head)]):
		return errWebPage
	}
	return nil
}

// Kind returns the words that follow "the file is", or "" if nothing tells.
func Kind(data []byte) string {
	if len(data) == 0 {
		return "empty"
	}
	for _, s := range signatures {
		if bytes.HasPrefix(data[min(s.offset, len(data)):], []byte(s.magic)) {
			return s.kind
		}
	}
	if bytes.ContainsFunc(data, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return ""
	}
	if bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff \t\r\n"), []byte("<")) {
		return "a web page"
	}
	return "text"
}
