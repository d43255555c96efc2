package main

// #include "exports.h"
import "C"

import (
	"cmp"

	"github.com/plait-runtime/plait/internal/engine"
)

//export core_convert
func core_convert(sourceChars, destinationChars *C.const_char, h *C.const_options, prepared C.bool) *C.plait_status {
	return call(func() error {
		source, sourceErr := text("source", sourceChars)
		destination, destinationErr := text("destination", destinationChars)
		o, optionsErr := readOptions(handleOf(h))
		if err := cmp.Or(sourceErr, destinationErr, optionsErr); err != nil {
			return err
		}
		occupy(1)
		defer occupy(-1)
		_, err := engine.Convert(source, destination, bool(prepared), o)
		return err
	})
}
