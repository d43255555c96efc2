package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var compilerFlags = strings.Fields(`-pipe -shared -fPIC -nostartfiles -mfma -mf16c -ffp-contract=off -fno-math-errno
	-fwrapv -fno-strict-aliasing -fno-asynchronous-unwind-tables -Werror=implicit-function-declaration -x c - -lm`)

// compile gives the path of the library that source compiles to. The name is a hash of the source,
// which holds all that the translator and the machine's interface contribute.
func compile(source, optimization, cache string) (string, error) {
	sum := sha256.Sum256(fmt.Append(nil, compilerFlags, optimization, source))
	library := filepath.Join(cache, fmt.Sprintf("%x.so", sum[:16]))
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return "", err
	}
	// Other processes share the cache, and must never see half a file.
	partial := fmt.Sprintf("%s.%d", library, os.Getpid())
	gcc := exec.Command("gcc", append(compilerFlags, optimization, "-o", partial)...)
	gcc.Stdin = strings.NewReader(source)
	if output, err := gcc.CombinedOutput(); err != nil {
		return "", fmt.Errorf("gcc: %w\n%s", err, output)
	}
	return library, os.Rename(partial, library)
}
