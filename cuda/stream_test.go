package cuda

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/device"
)

func TestACopyWithinTheDeviceMovesItsBytesAndNoMore(t *testing.T) {
	const room = 5000
	g, bytes := testGPU(t), make([]byte, room)
	for i := range bytes {
		bytes[i] = byte(1 + i%251)
	}
	memory, err := g.Alloc(2 * device.Align(room))
	require.NoError(t, err)
	defer g.Free(memory)
	from, to := memory[:room], memory[device.Align(room):][:room]
	for _, size := range []int{0, 1, 6, 16, 24, 4096 + 16 + 7} {
		got, want := make([]byte, room), make([]byte, room)
		require.NoError(t, device.Now(g, func(s device.Stream) error {
			return cmp.Or(s.Upload(from, bytes), s.Upload(to, want), s.Copy(to, from[:size]), s.Download(got, to))
		}))
		copy(want, bytes[:size])
		assert.Equal(t, want, got, size)
	}
}
