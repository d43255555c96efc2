package tests

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestRandomGraphsGiveTheSameResultsAfterConversion(t *testing.T) {
	for seed := range seeds(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g, o := graphtest.RandomGraph(seed), engine.Options{Threads: 1}
			s, err := engine.Open(converted(t, &graph.Model{Main: &g.Def, Functions: g.Functions}, o), o)
			require.NoError(t, err)
			defer s.Close()
			assert.Equal(t, 1, s.PlaitFile().Restored)
			direct := optimized(t, g.Builder, graphtest.On(cpu.New(1), 1))
			for _, n := range []int{1, 3, 0} {
				feeds := g.Batch(n)
				got, err := s.Run(t.Context(), &engine.Request{Inputs: feeds})
				require.NoError(t, err)
				graphtest.RequireClose(t, direct.Results(t, feeds...), got, 0)
			}
		})
	}
}

func TestNoOperatorChangesAfterTheOpsetThatFilesGiveToTheNewest(t *testing.T) {
	for name, op := range ops.Portable {
		assert.LessOrEqual(t, op.Since, plaitfile.NewestOpset, name)
		for _, input := range op.Inputs {
			assert.LessOrEqual(t, input.AttrBefore, plaitfile.NewestOpset, name)
		}
	}
	for name, op := range expand.All {
		assert.LessOrEqual(t, max(op.Since, op.Before%graph.Newest), plaitfile.NewestOpset, name)
	}
}

// The positions in a file's header.
const (
	versionAt            = 8
	portableAt, headerAt = 16, 64
	preparedAt           = 40
)

// indexOf returns where the index of the part whose header is at a position starts and ends.
func indexOf(data []byte, part int) (start, end int) {
	field := func(at int) int { return int(binary.LittleEndian.Uint64(data[at:])) }
	if start = headerAt; part == preparedAt {
		start += device.Align(field(portableAt)) + device.Align(field(portableAt+8))
	}
	return start, start + field(part)
}

func readSample(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestADamagedFileIsRefusedWithItsCause(t *testing.T) {
	whole := readSample(t, version1)
	changed := func(at int, value byte) []byte { return slices.Concat(whole[:at], []byte{value}, whole[at+1:]) }
	_, index := indexOf(whole, portableAt)
	for _, c := range []struct {
		data []byte
		code engine.Code
		want string
	}{
		{changed(versionAt, plaitfile.Version+1), engine.Unsupported, fmt.Sprintf(".plait format version %d, and this Plait reads up to version %d", plaitfile.Version+1, plaitfile.Version)},
		{changed(versionAt, 99)[:versionAt+8], engine.Unsupported, "format version 99"},
		{changed(versionAt, 0), engine.InvalidModel, "its header is wrong"},
		{changed(portableAt+7, 0xff), engine.InvalidModel, "its header is wrong"},
		{whole[:8], engine.InvalidModel, "cut short"},
		{whole[:headerAt], engine.InvalidModel, "cut short"},
		{whole[:len(whole)-1], engine.InvalidModel, fmt.Sprintf("cut short: it has %d bytes, and should have at least %d", len(whole)-1, len(whole))},
		{changed(index-1, 1), engine.InvalidModel, "an index does not match its checksum"},
		{changed(device.Align(index), 0xff), engine.InvalidModel, "weights do not match their checksum"},
	} {
		_, err := engine.OpenBytes(c.data, withCopy(t))
		require.ErrorContains(t, err, c.want)
		assert.Equal(t, c.code, engine.CodeOf(err), c.want)
	}
}

func TestADamagedPreparedIndexIsIgnoredUntilTheFileIsVerified(t *testing.T) {
	data := readSample(t, version1)
	start, _ := indexOf(data, preparedAt)
	data[start]++
	s, err := engine.OpenBytes(data, withCopy(t))
	require.NoError(t, err)
	defer s.Close()
	assert.Equal(t, &engine.PlaitFile{Version: 1, Release: "0.1.0"}, s.PlaitFile())
	_, err = s.Run(t.Context(), sampleRequest())
	require.NoError(t, err)
	require.ErrorContains(t, s.CheckSums(), "an index does not match its checksum")
}
