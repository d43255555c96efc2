package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/plait-runtime/plait/core/format/internal/foreign"
	"github.com/plait-runtime/plait/core/graph"
)

// Each file is mapped. Linux gives a process 65,530 mappings, and Go ends it if it is refused one.
const maxWeightsFiles = 60_000

// external says where a tensor's data lies, in the file's own words.
type external struct{ location, offset, length string }

func (e *external) set(entry field) {
	var key, value string
	for f := range entry.fields() {
		switch f.number {
		case entryKey:
			key = f.text()
		case entryValue:
			value = f.text()
		}
	}
	switch key {
	case "location":
		e.location = value
	case "offset":
		e.offset = value
	case "length":
		e.length = value
	}
}

func (r *reader) externalData(e external, size int) ([]byte, error) {
	if e.location == "" {
		return nil, errors.New("its data is external, but has no location")
	}
	offset, err := byteCount("offset", e.offset)
	if err != nil {
		return nil, err
	}
	length, err := byteCount("length", e.length)
	if err != nil {
		return nil, err
	}
	if length != 0 && length != uint64(size) {
		return nil, fmt.Errorf("it takes %d bytes, but its external length is %d", size, length)
	}
	data, err := r.weightsFile(e.location)
	if err != nil {
		return nil, fmt.Errorf("weights file %q: %w", e.location, err)
	}
	end := offset + uint64(size)
	if end > uint64(len(data)) {
		// Weights may lie within an archive, so its kind is the cause only now.
		return nil, fmt.Errorf("weights file %q is %s: it has %d bytes, and should have at least %d",
			e.location, cmp.Or(foreign.Kind(data), "cut short"), len(data), end)
	}
	return data[offset:end], nil
}

// byteCount returns 0 for an absent entry. It leaves a bit free, so that a size can be added.
func byteCount(key, value string) (uint64, error) {
	count, err := strconv.ParseUint(cmp.Or(value, "0"), 10, 63)
	if err != nil {
		return 0, fmt.Errorf("its external %s is %q, expected a number of bytes", key, value)
	}
	return count, nil
}

func (r *reader) weightsFile(location string) ([]byte, error) {
	if data, ok := r.opened[location]; ok {
		return data, nil
	}
	if len(r.opened) == maxWeightsFiles {
		return nil, graph.Unsupportedf("the model's weights lie in more than %d files", maxWeightsFiles)
	}
	data, err := r.files(location)
	if err == nil {
		err = foreign.Substitute(data)
	}
	if err != nil {
		return nil, err
	}
	r.opened[location] = data
	return data, nil
}
