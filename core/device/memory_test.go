package device_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/device"
)

func TestARegionGivesZeroedAlignedMemoryThatDoesNotOverlap(t *testing.T) {
	var region device.Region
	defer region.Free()
	sizes := []int{0, 1, 100, 70_000, 3, 5 << 20, 64, 1 << 20, 6 << 20, 1}
	var blocks [][]byte
	for i, size := range sizes {
		block, err := region.Alloc(size)
		require.NoError(t, err)
		require.Equal(t, size, bytes.Count(block, []byte{0}))
		assert.Zero(t, uintptr(unsafe.Pointer(unsafe.SliceData(block)))%device.Alignment)
		copy(block, bytes.Repeat([]byte{byte(i + 1)}, size))
		blocks = append(blocks, block)
	}
	for i, block := range blocks {
		assert.Equal(t, sizes[i], bytes.Count(block, []byte{byte(i + 1)}))
	}
}

func TestMoreThanTheMachineHasIsAnError(t *testing.T) {
	_, err := device.Alloc(1 << 46)
	require.ErrorIs(t, err, device.ErrNoMemory)
	_, err = device.Make(1 << 46)
	require.ErrorIs(t, err, device.ErrNoMemory)
}

func TestEvictionLosesNothing(t *testing.T) {
	content := bytes.Repeat([]byte("plait"), 10_000)
	path := filepath.Join(t.TempDir(), "weights")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	file, err := os.Open(path)
	require.NoError(t, err)
	var files device.Files
	defer files.Close()
	mapped, err := files.Map(file)
	require.NoError(t, err)
	require.NoError(t, file.Close())

	other, err := device.Alloc(1 << 20)
	require.NoError(t, err)
	defer other.Free()
	copy(other.Bytes, content)
	files.Evict(other.Bytes)
	files.Evict(mapped[5000:20_000])
	assert.Equal(t, content, mapped)
	assert.Equal(t, content, other.Bytes[:len(content)])
}
