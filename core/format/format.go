// Package format turns the content of a model file into a graph.Model. Its readers only translate:
// what Plait cannot run stays in the model, so that the engine can list all of it at once.
//
// A .plait file holds more than a model, and is for package plaitfile.
//
// It is implementation, not public API.
package format

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/internal/foreign"
	"github.com/plait-runtime/plait/core/format/nchwc"
	"github.com/plait-runtime/plait/core/format/onnx"
	"github.com/plait-runtime/plait/core/format/ort"
	"github.com/plait-runtime/plait/core/format/tflite"
	"github.com/plait-runtime/plait/core/graph"
)

// Files returns the whole content of a file of external weights. The location is as the model
// gives it, unchecked. Read asks for each location once.
type Files func(location string) ([]byte, error)

// Read returns the model that data holds, whatever its format. The model's tensors may lie in data
// and in what files returned; nothing else in it does. Errors read well after the file's name.
func Read(data []byte, files Files) (*graph.Model, error) {
	// A slice expression may reach as far as the capacity.
	model, err := read(slices.Clip(data), files)
	if err == nil {
		nchwc.Resolve(model.Main)
	}
	return model, err
}

func read(data []byte, files Files) (*graph.Model, error) {
	switch {
	// ONNX goes first: its producer's name begins where a flatbuffer has its identifier.
	case onnx.Recognize(data):
		return onnx.Read(data, files)
	case identifier(data) == ort.Identifier:
		return readFlatbuffer(ort.Read, data)
	case identifier(data) == tflite.Identifier || identifier(data) == tflite.CircleIdentifier:
		return readFlatbuffer(tflite.Read, data)
	}
	return nil, refuse(data)
}

// refuse says what a file is that no reader recognised.
func refuse(data []byte) error {
	if err := foreign.Substitute(data); err != nil {
		return err
	}
	if kind := foreign.Kind(data); kind != "" {
		return fmt.Errorf("the file is %s, not a model that Plait reads", kind)
	}
	return errors.New("the file is not an ONNX, ORT, LiteRT, Circle or Plait model")
}

// identifier returns the bytes by which a flatbuffer names its schema.
func identifier(data []byte) string {
	if len(data) < 8 {
		return ""
	}
	return string(data[4:8])
}

func readFlatbuffer(read func([]byte) (*graph.Model, error), data []byte) (_ *graph.Model, err error) {
	defer flat.Recover(&err, len(data))
	return read(data)
}
