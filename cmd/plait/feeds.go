package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/npy"
)

// numberings is how the arrays of a .npz file are named to be taken in order.
// numpy.savez gives the first to its positional arguments.
var numberings = []string{"arr_", "in"}

// feeds matches the arrays in files to a model's inputs.
type feeds struct {
	required []string // the inputs that a run must be given, in order
	accepted []string // those, and the inputs that have a default

	paths   []string // of the files read
	names   []string
	arrays  []npy.Array // one for each of names
	unnamed []npy.Array
}

func newFeeds(session *engine.Session) *feeds {
	return &feeds{required: portNames(session.Inputs()), accepted: session.Accepted()}
}

// read returns a request with the inputs that the arguments give. The engine checks them.
func (f *feeds) read(args []string) (*engine.Request, error) {
	for _, arg := range args {
		name, path := f.split(arg)
		file, err := npy.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		f.paths = append(f.paths, path)
		if err := f.addFile(name, path, file); err != nil {
			return nil, err
		}
	}
	if err := f.assignUnnamed(); err != nil {
		return nil, err
	}

	request := &engine.Request{InputNames: f.names}
	for i, array := range f.arrays {
		if first := slices.Index(f.names, f.names[i]); first < i {
			return nil, fmt.Errorf("input %q is given twice: by %v, and by %v", f.names[i], f.arrays[first], array)
		}
		input, err := array.Read()
		if err != nil {
			return nil, err
		}
		request.Inputs = append(request.Inputs, input)
	}
	return request, nil
}

// split takes NAME=FILE apart. Both a name and a path may hold an equals sign.
func (f *feeds) split(arg string) (name, path string) {
	for _, input := range f.accepted {
		if rest, ok := strings.CutPrefix(arg, input+"="); ok && len(input) > len(name) {
			name, path = input, rest
		}
	}
	if name != "" {
		return name, path
	}
	if _, err := os.Stat(arg); err != nil && strings.Contains(arg, "=") {
		name, path, _ = strings.Cut(arg, "=")
		return name, path
	}
	return "", arg
}

func (f *feeds) addFile(name, path string, file *npy.File) error {
	if len(file.Arrays) != 1 {
		if name != "" {
			return fmt.Errorf("input %q: %s holds %d arrays, expected 1", name, path, len(file.Arrays))
		}
		return f.addArchive(path, file.Arrays)
	}

	array := file.Arrays[0]
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	switch {
	case name != "":
		f.assign(name, array)
	case slices.Contains(f.accepted, array.Name):
		f.assign(array.Name, array)
	case slices.Contains(f.accepted, stem):
		f.assign(stem, array)
	default:
		f.unnamed = append(f.unnamed, array)
	}
	return nil
}

// addArchive takes the arrays that are named for an input or numbered, and notes the others.
func (f *feeds) addArchive(path string, arrays []npy.Array) error {
	var others []npy.Array
	for _, array := range arrays {
		if slices.Contains(f.accepted, array.Name) {
			f.assign(array.Name, array)
		} else {
			others = append(others, array)
		}
	}

	for _, prefix := range numberings {
		left := len(others)
		for number := 0; ; number++ {
			i := slices.IndexFunc(others, func(a npy.Array) bool { return a.Name == prefix+strconv.Itoa(number) })
			if i < 0 {
				break
			}
			f.unnamed = append(f.unnamed, others[i])
			others = slices.Delete(others, i, i+1)
		}
		if len(others) < left {
			break
		}
	}

	ignored := make([]string, len(others))
	for i, array := range others {
		ignored[i] = array.Name
	}
	if len(others) == len(arrays) {
		return fmt.Errorf("%s holds %q, expected arrays named for the inputs, %q, or numbered from arr_0 or in0",
			path, ignored, f.required)
	}
	if i := slices.IndexFunc(ignored, numbered); i >= 0 {
		return fmt.Errorf("%v has no clear place in the order: number the arrays from 0, in one way and with no gap",
			others[i])
	}
	if len(ignored) > 0 {
		note("%s: ignoring %q, which the model has no input for", path, ignored)
	}
	return nil
}

func numbered(name string) bool {
	return slices.ContainsFunc(numberings, func(prefix string) bool {
		number, ok := strings.CutPrefix(name, prefix)
		_, err := strconv.ParseUint(number, 10, 64)
		return ok && err == nil
	})
}

func (f *feeds) assign(name string, array npy.Array) {
	f.names, f.arrays = append(f.names, name), append(f.arrays, array)
}

// assignUnnamed gives the unnamed arrays, in order, to the inputs that have none yet.
func (f *feeds) assignUnnamed() error {
	waiting := f.unnamed
	for _, name := range f.required {
		if len(waiting) > 0 && !slices.Contains(f.names, name) {
			f.assign(name, waiting[0])
			waiting = waiting[1:]
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("no input is left for %v: the model takes %q", waiting[0], f.required)
	}
	return nil
}
