package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// nvrtc is NVIDIA's compiler library. Its functions return 0 for success.
type nvrtc struct {
	create           func(program *uintptr, source, name string, headers int32, texts, names uintptr) int32
	build            func(program uintptr, count int32, options []*byte) int32
	logSize, ptxSize func(program uintptr, size *int) int32
	log, ptx         func(program uintptr, text []byte) int32
}

func loadCompiler(folder string) (*nvrtc, error) {
	// The compiler asks for its built-in functions by name alone, and so finds them only if they are loaded.
	_, builtinsErr := purego.Dlopen(filepath.Join(folder, "libnvrtc-builtins.so.12.0"), purego.RTLD_NOW)
	library, err := purego.Dlopen(filepath.Join(folder, "libnvrtc.so.12"), purego.RTLD_NOW)
	if err := errors.Join(builtinsErr, err); err != nil {
		return nil, err
	}
	n := &nvrtc{}
	for name, function := range map[string]any{
		"nvrtcCreateProgram": &n.create, "nvrtcCompileProgram": &n.build,
		"nvrtcGetProgramLogSize": &n.logSize, "nvrtcGetProgramLog": &n.log, "nvrtcGetPTXSize": &n.ptxSize, "nvrtcGetPTX": &n.ptx,
	} {
		purego.RegisterLibFunc(function, library, name)
	}
	return n, nil
}

// compile returns the PTX of a source. A warning is an error.
func (n *nvrtc) compile(name, source string, options ...string) (string, error) {
	var program uintptr
	if result := n.create(&program, source, name, 0, 0, 0); result != 0 {
		return "", fmt.Errorf("nvrtcCreateProgram failed with %d", result)
	}
	read := func(size func(uintptr, *int) int32, get func(uintptr, []byte) int32) string {
		var bytes int
		size(program, &bytes)
		text := make([]byte, bytes+1)
		get(program, text)
		return unix.ByteSliceToString(text)
	}
	var pointers []*byte
	for _, option := range options {
		pointers = append(pointers, &append([]byte(option), 0)[0])
	}
	result := n.build(program, int32(len(pointers)), pointers)
	if log := read(n.logSize, n.log); result != 0 || log != "" {
		return "", fmt.Errorf("nvrtcCompileProgram gave %d\n%s", result, log)
	}
	return read(n.ptxSize, n.ptx), nil
}
