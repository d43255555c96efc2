package driver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/tests/simcuda"
)

// The C++ compiler is the judge. A name that cuda.h redirects is an old one, with another signature.
const preamble = `#include <cuda.h>
#include <cstddef>
#include <string_view>
#define SPELLING(name) #name
#define MEANING(name) SPELLING(name)
template <class... Parameters> constexpr bool takes(CUresult (*)(Parameters...), std::string_view widths) {
    const char own[] = {char('0' + sizeof(Parameters))...};
    return widths == std::string_view(own, sizeof own);
}
`

func TestTheBindingAgreesWithTheHeader(t *testing.T) {
	var program strings.Builder
	program.WriteString(preamble)
	for _, f := range functions {
		fmt.Fprintf(&program, "static_assert(std::string_view(MEANING(%[1]s)) == %[1]q && takes(%[1]s, %[2]q));\n", f.name, f.widths)
	}
	source, err := os.ReadFile("api.go")
	require.NoError(t, err)
	constants := regexp.MustCompile(`= (\d+) *(?:// (\w+))?\n`).FindAllStringSubmatch(string(source), -1)
	require.NotEmpty(t, constants)
	for _, c := range constants {
		fmt.Fprintf(&program, "static_assert(%s == %s);\n", c[2], c[1])
	}
	fmt.Fprintf(&program, "static_assert(CUDA_VERSION == %d);\n", oldest)
	var l launch
	fmt.Fprintf(&program, "static_assert(sizeof(CUDA_KERNEL_NODE_PARAMS) == %d);\n", unsafe.Sizeof(l))
	for field, offset := range map[string]uintptr{
		"func": unsafe.Offsetof(l.kernel), "gridDimX": unsafe.Offsetof(l.grid), "blockDimX": unsafe.Offsetof(l.block),
		"sharedMemBytes": unsafe.Offsetof(l.shared), "kernelParams": unsafe.Offsetof(l.parameters),
	} {
		fmt.Fprintf(&program, "static_assert(offsetof(CUDA_KERNEL_NODE_PARAMS, %s) == %d);\n", field, offset)
	}

	compiler := exec.CommandContext(t.Context(), "c++", "-std=c++17", "-fsyntax-only", "-I", filepath.Join(simcuda.Toolkit(t), "include"), "-x", "c++", "-")
	compiler.Stdin = strings.NewReader(program.String())
	output, err := compiler.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
