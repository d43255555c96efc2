package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/plait-runtime/plait/core/tensor"
)

// publicType returns the plait_type of a value, which for a container is only its outermost kind.
func publicType(t tensor.Type) C.plait_type {
	switch {
	case t.IsOptional():
		return C.PLAIT_OPTIONAL
	case t.IsSequence():
		return C.PLAIT_SEQUENCE
	case t.IsMap():
		return C.PLAIT_MAP
	}
	return C.plait_type(t)
}

// typeOf returns the type that a caller's number stands for. The number of a container's kind must
// not be taken for one of the core's own.
func typeOf(number C.plait_type) (tensor.Type, error) {
	if t := tensor.Type(number); !t.IsContainer() {
		return t, nil
	}
	return 0, invalid("type %d is not that of an element: plait_value_compose makes containers", number)
}

// typeName returns a whole type as ONNX writes it.
func typeName(t tensor.Type) string {
	switch {
	case t.IsOptional():
		return fmt.Sprintf("optional(%s)", typeName(t.Item()))
	case t.IsSequence():
		return fmt.Sprintf("seq(%s)", typeName(t.Item()))
	case t.IsMap():
		return fmt.Sprintf("map(%s,%s)", elementName(t.Key()), typeName(t.Item()))
	}
	return fmt.Sprintf("tensor(%s)", elementName(t))
}

var renamed = map[tensor.Type]string{tensor.Float32: "float", tensor.Float64: "double"}

func elementName(t tensor.Type) string { return cmp.Or(renamed[t], t.String()) }

// containerType is the reverse of typeName.
func containerType(name string) (tensor.Type, error) {
	var t tensor.Type
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("(,)", r) })
	for i := len(words) - 1; i >= 0; i-- {
		switch {
		case i == len(words)-1:
			t = elementNamed(words[i])
		case words[i] == "map":
			t = tensor.MapOf(elementNamed(words[i+1]), t)
		case words[i] == "seq":
			t = tensor.SequenceOf(t)
		case words[i] == "optional":
			t = tensor.OptionalOf(t)
		}
	}
	// Writing it again finds all that the loop passed over.
	if !t.IsContainer() || !t.Supported() || typeName(t) != name {
		return 0, invalid("%q is not the type of a container that Plait has, such as %q",
			name, "seq(map(int64,tensor(float)))")
	}
	return t, nil
}

func elementNamed(name string) tensor.Type {
	for t := tensor.Type(1); !t.IsContainer(); t++ {
		if t.Supported() && elementName(t) == name {
			return t
		}
	}
	return 0
}
