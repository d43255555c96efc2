// Package fbs holds the accessors that flatc generates from ort.fbs. They check nothing, and panic
// at an offset outside the file.
//
// It is implementation, not public API.
package fbs

//go:generate flatc --go --gen-onefile --go-namespace fbs ort.fbs
//go:generate gofmt -w ort_generated.go
