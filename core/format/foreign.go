package format

import (
	"bytes"
	"errors"
	"unicode"
	"unicode/utf8"
)

var errLFSPointer = errors.New(`the file is a Git LFS pointer; fetch its content with "git lfs pull"`)

// refuse says what a file is that no reader recognised.
func refuse(data []byte) error {
	switch {
	case len(data) == 0:
		return errors.New("the file is empty")
	case isLFSPointer(data):
		return errLFSPointer
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return errors.New("the file is a zip archive, such as a PyTorch checkpoint or an .npz, not a model that Plait reads")
	case !isText(data):
		return errors.New("the file is not an ONNX, ORT, LiteRT, Circle or Plait model")
	case bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff \t\r\n"), []byte("<")):
		return errors.New("the file is a web page, not a model; its download may have failed")
	}
	return errors.New("the file is text, not a model")
}

// isLFSPointer looks at the size first, and so touches no page of real weights.
func isLFSPointer(data []byte) bool {
	return len(data) < 1024 && bytes.HasPrefix(data, []byte("version https://git-lfs."))
}

func isText(data []byte) bool {
	return !bytes.ContainsFunc(data, func(r rune) bool {
		return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
	})
}
