package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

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

func (f *sizeFlags) addTo(command *cobra.Command) {
	command.Flags().Func("size", "give the free sizes of one name, as `NAME=N`; may be repeated", f.setSize)
	command.Flags().Func("shape", "give an input's whole shape, as `INPUT=1x3x224x224`; may be repeated", f.setShape)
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

// shapesOf returns a shape for each input, with 1 for each free size that no flag gives.
func (f *sizeFlags) shapesOf(inputs []graph.Port) ([]tensor.Shape, error) {
	s, err := f.sizing(inputs)
	for i := 0; err == nil && i < len(inputs); i++ {
		err = s.complete(i, func(int) int { return 1 })
	}
	return s.shapes, err
}

// suit fails if the flags say otherwise than the shape of an input's file.
func (f *sizeFlags) suit(port graph.Port, shape tensor.Shape) error {
	for _, flag := range f.shapes {
		if flag.name == port.Name && !slices.Equal(flag.value, shape) {
			return fmt.Errorf("input %q: --shape gives %v, but its file has %v", port.Name, flag.value, shape)
		}
	}
	for _, flag := range f.sizes {
		for axis, declared := range port.Axes[:min(len(port.Axes), len(shape))] {
			if declared.Name == flag.name && shape[axis] != flag.value {
				return fmt.Errorf("input %q: --size gives %s = %d, but its file has %d", port.Name, flag.name, flag.value, shape[axis])
			}
		}
	}
	return nil
}

// sizing is what is settled of the shapes of inputs. The engine holds them against what the model declares.
type sizing struct {
	inputs []graph.Port
	shapes []tensor.Shape // nil for one that is still open
	sizes  map[string]int
}

func (f *sizeFlags) sizing(inputs []graph.Port) (sizing, error) {
	s, free := sizing{inputs, make([]tensor.Shape, len(inputs)), map[string]int{}}, freeSizeNames(inputs)
	for _, size := range f.sizes {
		if !slices.Contains(free, size.name) {
			return s, fmt.Errorf("no input has a free size named %q: the names are %q", size.name, free)
		}
		s.sizes[size.name] = size.value
	}
	for _, shape := range f.shapes {
		i := slices.Index(portNames(inputs), shape.name)
		if i < 0 {
			return s, fmt.Errorf("the model has no input %q: it takes %q", shape.name, portNames(inputs))
		}
		s.set(i, shape.value)
	}
	return s, nil
}

// set settles the shape of an input, and so those of its named sizes that are still open.
func (s sizing) set(input int, shape tensor.Shape) {
	s.shapes[input] = append(tensor.Shape{}, shape...)
	axes := s.inputs[input].Axes
	for axis, declared := range axes[:min(len(axes), len(shape))] {
		if _, given := s.sizes[declared.Name]; !given && declared.Name != "" {
			s.sizes[declared.Name] = shape[axis]
		}
	}
}

// complete settles the shape of an input if it is open, and asks for each size that nothing gives.
func (s sizing) complete(input int, choose func(axis int) int) error {
	port := s.inputs[input]
	if s.shapes[input] != nil {
		return nil
	}
	if !port.Ranked && !port.Type.IsContainer() {
		return fmt.Errorf("the model declares no shape for input %q: give one with --shape", port.Name)
	}
	shape := make(tensor.Shape, len(port.Axes))
	for axis, declared := range port.Axes {
		size, given := s.sizes[declared.Name]
		switch {
		case declared.Size != graph.Free:
			size = declared.Size
		case !given:
			size = choose(axis)
		}
		shape[axis] = size
	}
	s.set(input, shape)
	return nil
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
