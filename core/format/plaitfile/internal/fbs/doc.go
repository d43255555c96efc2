// Package fbs holds the accessors and builders that flatc generates from plait.fbs. The accessors
// check nothing, and panic at an offset outside the file.
//
// It is implementation, not public API.
package fbs

//go:generate flatc --go --gen-onefile --gen-object-api --go-namespace fbs plait.fbs
//go:generate gofmt -w plait_generated.go
