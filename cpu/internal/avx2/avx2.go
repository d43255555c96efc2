// Package avx2 holds the microkernels for processors with AVX2 and FMA.
//
// The program in gen writes the assembly, a file for each family. The Go beside it checks the extent
// of every operand, and is where a goroutine that is busy with kernels can be preempted.
//
// It is implementation, not public API.
package avx2

//go:generate go run -C gen . ..
