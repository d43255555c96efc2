//go:build sanitize

package main

// The tests' build checks this package's C. Go's own -asan would compile every package again.

// #cgo CFLAGS: -fsanitize=address
// #cgo LDFLAGS: -fsanitize=address
import "C"
