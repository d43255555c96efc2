// Package x86 holds the microkernels for processors with AVX2 and FMA. Where there are AVX-512 and
// VNNI too, the most used ones have wide twins, which read the same layouts and give the same bits.
//
// The program in gen writes the assembly, a file for each family. The Go beside it checks the extent
// of every operand, and is where a goroutine that is busy with kernels can be preempted.
//
// It is implementation, not public API.
package x86

//go:generate go run -C gen . ..
