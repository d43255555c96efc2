package device

import (
	"errors"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const mib = 1 << 20

// pretend gives the process a machine, and a container unless its limit is 0, until the test ends.
func pretend(t *testing.T, memory, swap uint64, limit *uint64) {
	t.Helper()
	realLimit, realInfo := containerLimit, systemInfo
	t.Cleanup(func() {
		containerLimit, systemInfo = realLimit, realInfo
		readCapacity()
	})
	systemInfo = func(info *unix.Sysinfo_t) error {
		*info = unix.Sysinfo_t{Totalram: memory, Totalswap: swap, Unit: 1}
		return nil
	}
	containerLimit = func() (uint64, error) {
		if *limit == 0 {
			return 0, errors.New("no limit")
		}
		return *limit, nil
	}
	readCapacity()
}

// leaveRoom puts the process in a container that has so much to spare.
func leaveRoom(t *testing.T, room int) {
	t.Helper()
	debug.FreeOSMemory()
	pretend(t, 1<<40, 0, new(uint64(inUse(0)+room)))
}

func TestTheCapacityIsTheLesserOfTheMachinesAndTheContainers(t *testing.T) {
	for _, c := range []struct {
		memory, swap, limit uint64
		want                string
	}{
		{1000, 0, 0, "the machine has 1000"},
		{1000, 500, 0, "the machine has 1500"},
		{1000, 0, 600, "the container has 600"},
		{1000, 500, 600, "the container has 1100"},
		{1000, 0, 1 << 63, "the machine has 1000"},
	} {
		t.Run(c.want, func(t *testing.T) {
			pretend(t, c.memory, c.swap, &c.limit)
			require.NoError(t, CheckSize(600))
			require.EqualError(t, CheckSize(2000), "out of memory: 2000 bytes are needed, and "+c.want)
		})
	}
}

func TestAContainerThatIsGivenMoreMayUseIt(t *testing.T) {
	limit := uint64(600)
	pretend(t, 1000, 0, &limit)
	require.ErrorIs(t, CheckSize(700), ErrNoMemory)
	limit = 800
	require.NoError(t, CheckSize(700))
}

func TestBlocksThatEachFitAreRefusedTogether(t *testing.T) {
	leaveRoom(t, 1000*mib)
	first, err := Alloc(600 * mib)
	require.NoError(t, err)
	_, err = Alloc(600 * mib)
	require.ErrorIs(t, err, ErrNoMemory)
	require.ErrorContains(t, err, "are in use and the container has")
	require.ErrorIs(t, Probe(600*mib), ErrNoMemory)
	first.Free()
	require.NoError(t, Probe(600*mib))
	assert.Zero(t, claimed.Load())
}

func TestManySmallBlocksEndInAnError(t *testing.T) {
	leaveRoom(t, 100*mib)
	var region []Block
	block, err := Alloc(mappedFrom)
	for ; err == nil && len(region) < 1000*mib/mappedFrom; block, err = Alloc(mappedFrom) {
		region = append(region, block)
	}
	for i := range region {
		region[i].Free()
	}
	require.ErrorIs(t, err, ErrNoMemory)
	assert.Greater(t, len(region)*mappedFrom, 90*mib)
}

func TestTheHostsOwnMemoryCounts(t *testing.T) {
	leaveRoom(t, 64*mib)
	require.NoError(t, Probe(40*mib))
	theirs, err := unix.Mmap(-1, 0, 40*mib, unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE)
	require.NoError(t, err)
	require.ErrorIs(t, Probe(40*mib), ErrNoMemory)
	require.NoError(t, unix.Munmap(theirs))
}

func TestGosHeapCountsOnlyWhileItIsInUse(t *testing.T) {
	leaveRoom(t, 400*mib)
	kept, err := Make(300 * mib)
	require.NoError(t, err)
	require.ErrorIs(t, Probe(300*mib), ErrNoMemory)
	runtime.KeepAlive(kept)
	require.NoError(t, Probe(300*mib))
}

func TestAGaugeFailsBeforeTheHeapOutgrowsTheContainer(t *testing.T) {
	leaveRoom(t, 64*mib)
	var gauge Gauge
	var pile [][]byte
	for gauge.Step(4) == nil && len(pile) < 256<<10 {
		pile = append(pile, make([]byte, 1<<10))
	}
	require.ErrorIs(t, gauge.Step(1), ErrNoMemory)
	assert.Greater(t, len(pile), 16<<10)
}
