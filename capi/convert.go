package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"math"
	"unsafe"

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

//export core_split
func core_split(sourceChars, folderChars *C.const_char, stages C.size_t, balance *C.const_char,
	sizeNames *C.const_name, sizes *C.const_int64, sizeCount C.size_t, h *C.const_options, prepared C.bool,
) *C.plait_status {
	return call(func() error {
		source, sourceErr := text("source", sourceChars)
		folder, folderErr := text("folder", folderChars)
		named, sizesErr := namedSizes(sizeNames, sizes, sizeCount)
		o, optionsErr := readOptions(handleOf(h))
		if err := cmp.Or(sourceErr, folderErr, sizesErr, optionsErr); err != nil {
			return err
		}
		occupy(1)
		defer occupy(-1)
		how := engine.SplitOptions{Stages: int(min(stages, math.MaxInt)), Balance: C.GoString(balance), Sizes: named, Prepared: bool(prepared)}
		_, err := engine.Split(source, folder, how, o)
		return err
	})
}

func namedSizes(firstName *C.const_name, firstSize *C.const_int64, count C.size_t) (map[string]int, error) {
	const limit = 1 << 16
	_, namesErr := array[uintptr]("size_names", unsafe.Pointer(firstName), count, limit)
	sizes, sizesErr := array[int]("sizes", unsafe.Pointer(firstSize), count, limit)
	if err := cmp.Or(namesErr, sizesErr); err != nil {
		return nil, err
	}
	listed, err := names("size_names", firstName, len(sizes))
	named := map[string]int{}
	for i, name := range listed {
		if _, twice := named[name]; twice {
			return nil, invalid("size %q is given twice", name)
		}
		named[name] = sizes[i]
	}
	return named, err
}
