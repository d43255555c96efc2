// Package fbs holds the accessors that flatc generates from tflite.fbs. They check nothing, and panic
// at an offset outside the file.
//
// It is implementation, not public API.
package fbs

//go:generate flatc --go --gen-onefile --go-namespace fbs tflite.fbs
//go:generate gofmt -w tflite_generated.go
