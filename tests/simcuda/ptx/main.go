// Command ptx translates one entry of a PTX module to C, and compiles that for the machine of the
// simulated CUDA driver. It is implementation, not public API.
//
//	translate CACHE ENTRY OPTIMIZATION < MODULE
//
// It prints the path of a shared library in the folder CACHE, which exports what runtime/abi.h describes.
// OPTIMIZATION is gcc's flag, such as -O0. An unknown instruction, modifier or directive is an error.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
)

func main() {
	debug.SetGCPercent(-1) // It needs a few megabytes, for a moment.
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 3 {
		return errors.New("usage: translate CACHE ENTRY OPTIMIZATION < MODULE")
	}
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	source, err := translate(string(text), args[1])
	if err != nil {
		return err
	}
	library, err := compile(source, args[2], args[0])
	if err != nil {
		return err
	}
	_, err = fmt.Print(library)
	return err
}
