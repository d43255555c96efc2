package cpu

import "github.com/plait-runtime/plait/cpu/internal/x86"

// Kernels returns the name of the kernels that this processor gets and, if those are the plain ones, why.
func Kernels() (name, cause string) {
	if set := x86.Set(); set != nil {
		return set.Name(), ""
	}
	return "plain", "the tuned kernels need an x86-64 processor with AVX2 and FMA"
}
