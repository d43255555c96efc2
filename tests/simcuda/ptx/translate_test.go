package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatIsNotKnownIsRefusedByName(t *testing.T) {
	for _, test := range []struct {
		name   string
		kernel kernel
		want   string
	}{
		{"an instruction", kernel{body: "activemask.b32 r"}, "line 17: unknown instruction activemask.b32"},
		{"a modifier", kernel{body: "add.sat.s32 r, r, r"}, "unknown instruction add.sat.s32"},
		{"a type", kernel{body: "atom.global.add.f32 r, [data], r"}, "unknown instruction atom.global.add.f32"},
		{"a shape", kernel{body: "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 r, r, r, r"}, "unknown instruction mma.sync.aligned.m16n8k4"},
		{"a special register", kernel{body: "mov.u32 r, %clock"}, "unknown operand %clock of mov.u32"},
		{"a directive", kernel{declarations: ".texref t;"}, "unknown directive .texref"},
		{"another barrier", kernel{body: "bar.sync 1"}, "bar.sync, with barrier 1"},
		{"an operand too many", kernel{body: "bar.sync 0, 64"}, "bar.sync, with 2 operands"},
		{"a narrow register", kernel{body: "add.u64 d, d, r"}, "add.u64 takes r, a .b32, as a .u64"},
		{"a short vector", kernel{body: "ld.global.v4.u32 {r0, r1}, [data]"}, "needs a vector of 4, not of 2"},
		{"a size of copy", kernel{body: "cp.async.cg.shared.global [tile], [data], 8"}, "cannot copy 8 bytes"},
		{"a function without a body", kernel{declarations: ".extern .func vprintf();", body: "call.uni vprintf, ()"}, "unknown function vprintf"},
		{"recursion", kernel{declarations: ".func f() { call f; }", body: "call f"}, "f is recursive"},
		{"a text that is cut short", kernel{body: "{"}, "the text ends too soon"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := translate(test.kernel.module(), "test")
			assert.ErrorContains(t, err, test.want)
		})
	}
}

func TestEveryShippedEntryTranslates(t *testing.T) {
	paths, err := filepath.Glob("../../../cuda/kernels/*.ptx")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for name, r := range parseModule(string(text)).routines {
			if r.isEntry {
				_, err := translate(string(text), name)
				assert.NoError(t, err, "%s of %s", name, path)
			}
		}
	}
}

func TestOnlyAnEntryIsTranslated(t *testing.T) {
	_, err := translate(kernel{declarations: ".func f() { ret; }", body: "ret"}.module(), "f")
	assert.EqualError(t, err, "the module has no entry f")
}

func TestTheCacheKeepsOneLibraryForEachSource(t *testing.T) {
	cache := t.TempDir()
	library := func(source string) os.FileInfo {
		path, err := compile(source, "-O0", cache)
		require.NoError(t, err)
		info, err := os.Stat(path)
		require.NoError(t, err)
		return info
	}
	first := library("int one;")
	assert.True(t, os.SameFile(first, library("int one;")))
	assert.False(t, os.SameFile(first, library("int two;")))
	_, err := compile("no C", "-O0", cache)
	require.ErrorContains(t, err, "gcc")
	files, err := os.ReadDir(cache)
	require.NoError(t, err)
	assert.Len(t, files, 2)
}
