// Command gen writes the microkernels for AVX2 and for AVX-512, with avo, into the folder that it is given.
//
// It is a module of its own, so that Plait's users never depend on avo. In the kernels' signatures,
// strides and steps count bytes, and everything else counts elements.
package main

import (
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/mmcloughlin/avo/build"
)

// families holds what emits each file of kernels. Each family's source registers its own.
var families = map[string]func(){}

// inBothWidths registers a family, and its twin for AVX-512.
func inBothWidths(family string, emit func()) {
	families[family] = emit
	families[family+"512"] = func() {
		widen()
		emit()
	}
}

// familyVariable names the family that this process is to emit. Avo builds one file in a process.
const familyVariable = "PLAIT_KERNEL_FAMILY"

func main() {
	if emit := families[os.Getenv(familyVariable)]; emit != nil {
		emit()
		writeConstants()
		build.Generate()
		return
	}
	for _, family := range slices.Sorted(maps.Keys(families)) {
		stem := filepath.Join(os.Args[1], family+"_gen_amd64")
		command := exec.Command(os.Args[0], "-out", stem+".s", "-stubs", stem+".go", "-pkg", "x86") //nolint:noctx // Nothing cancels it.
		command.Env, command.Stderr = append(os.Environ(), familyVariable+"="+family), os.Stderr
		if err := command.Run(); err != nil {
			log.Fatalf("%s: %v", family, err)
		}
	}
}
