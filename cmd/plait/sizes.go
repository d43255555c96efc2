package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// sizeFlags is what the command line says of the shapes of a model's inputs.
type sizeFlags struct {
	sizes  []named[int]
	shapes []named[tensor.Shape]
}

type named[T any] struct {
	name  string
	value T
}

func (f *sizeFlags) setSize(arg string) error {
	name, text := cutAtLastEquals(arg)
	size, err := strconv.Atoi(text)
	if name == "" || err != nil || size < 0 {
		return errors.New("expected a name and a whole number, as in batch=8")
	}
	return add(&f.sizes, name, size)
}

func (f *sizeFlags) setShape(arg string) error {
	malformed := errors.New("expected an input and its sizes, as in image=1x3x224x224")
	name, text := cutAtLastEquals(arg)
	if name == "" {
		return malformed
	}
	shape := tensor.Shape{}
	if text == "" {
		return add(&f.shapes, name, shape)
	}
	for part := range strings.SplitSeq(text, "x") {
		size, err := strconv.Atoi(part)
		if err != nil || size < 0 {
			return malformed
		}
		shape = append(shape, size)
	}
	return add(&f.shapes, name, shape)
}

// cutAtLastEquals takes NAME=VALUE apart, where only the name may hold an equals sign.
func cutAtLastEquals(arg string) (name, value string) {
	at := strings.LastIndexByte(arg, '=')
	return arg[:max(at, 0)], arg[at+1:]
}

func add[T any](list *[]named[T], name string, value T) error {
	if slices.ContainsFunc(*list, func(other named[T]) bool { return other.name == name }) {
		return fmt.Errorf("%q is given twice", name)
	}
	*list = append(*list, named[T]{name, value})
	return nil
}

// shapesOf returns a shape for each input. A whole shape gives its named sizes to the other inputs,
// unless --size does. The engine holds the shapes against what the model declares.
func (f *sizeFlags) shapesOf(inputs []graph.Port) ([]tensor.Shape, error) {
	shapes, sizes := make([]tensor.Shape, len(inputs)), map[string]int{}
	free := freeSizeNames(inputs)
	for _, size := range f.sizes {
		if !slices.Contains(free, size.name) {
			return nil, fmt.Errorf("no input has a free size named %q: the names are %q", size.name, free)
		}
		sizes[size.name] = size.value
	}
	for _, shape := range f.shapes {
		i := slices.IndexFunc(inputs, func(p graph.Port) bool { return p.Name == shape.name })
		if i < 0 {
			return nil, fmt.Errorf("the model has no input %q: it takes %q", shape.name, portNames(inputs))
		}
		shapes[i] = shape.value
		for axis, declared := range inputs[i].Axes[:min(len(inputs[i].Axes), len(shape.value))] {
			if _, given := sizes[declared.Name]; !given && declared.Name != "" {
				sizes[declared.Name] = shape.value[axis]
			}
		}
	}

	for i, input := range inputs {
		if shapes[i] != nil {
			continue
		}
		if !input.Ranked {
			return nil, fmt.Errorf("the model declares no shape for input %q: give one with --shape", input.Name)
		}
		shapes[i] = make(tensor.Shape, len(input.Axes))
		for axis, declared := range input.Axes {
			size, given := sizes[declared.Name]
			switch {
			case declared.Size != graph.Free:
				size = declared.Size
			case !given:
				size = 1
			}
			shapes[i][axis] = size
		}
	}
	return shapes, nil
}

func freeSizeNames(inputs []graph.Port) (names []string) {
	for _, input := range inputs {
		for _, declared := range input.Axes {
			if declared.Size == graph.Free && declared.Name != "" && !slices.Contains(names, declared.Name) {
				names = append(names, declared.Name)
			}
		}
	}
	return names
}
