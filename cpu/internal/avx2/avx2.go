// Package avx2 holds the microkernels for processors with AVX2 and FMA.
//
// The assembly is written by the program in gen. The Go around it checks the extent of every
// operand, and is where a goroutine that is busy with kernels can be preempted.
//
// It is implementation, not public API.
package avx2

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg avx2
