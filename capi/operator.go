package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// readOperator returns a copy of the caller's operator.
func readOperator(op *C.const_operator) (engine.CustomOp, error) {
	if _, err := sizeOf("op", "operator", op); err != nil {
		return engine.CustomOp{}, err
	}
	domain, domainErr := text("op->domain", op.domain)
	name, nameErr := text("op->name", op.name)
	var types []tensor.Type
	var typesErr, computeErr error
	if op.output_type_count > 0 { // Otherwise the pointer may be one that Go must not hold: see core.h.
		types, typesErr = array[tensor.Type]("op->output_types", unsafe.Pointer(op.output_types),
			op.output_type_count, maxValues)
	}
	if op.compute == nil {
		computeErr = null("op->compute")
	}
	if err := cmp.Or(domainErr, nameErr, typesErr, computeErr); err != nil {
		return engine.CustomOp{}, err
	}
	if name == "" {
		return engine.CustomOp{}, invalid("the argument op->name is empty")
	}

	for _, t := range types {
		if _, err := typeOf(C.plait_type(t)); err != nil {
			return engine.CustomOp{}, err
		}
	}

	compute, userData := op.compute, *(*C.uintptr_t)(unsafe.Pointer(&op.user_data))
	return engine.CustomOp{
		Name:  graph.OpIn(domain, name),
		Types: slices.Clone(types),
		Build: func(attrs graph.Attrs) (func(*kernel.Context) error, error) {
			return func(c *kernel.Context) error {
				h := register(&launch{Context: c, attrs: attrs})
				defer release[*launch](h)
				return errorOf(C.call_compute(compute, userData, pointerOf[*C.plait_context](h)))
			}, nil
		},
	}, nil
}

//export core_options_add_operator
func core_options_add_operator(h *C.plait_options, op *C.const_operator) *C.plait_status {
	return callOn(handleOf(h), func(o *options) error {
		custom, err := readOperator(op)
		if err != nil {
			return err
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		return o.current.Register(custom)
	})
}
