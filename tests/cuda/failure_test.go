package cuda

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simcuda"
)

// The driver's errors.
const (
	outOfMemory    = 2
	illegalAddress = 700
	mismatch       = 803
)

func TestAGPUThatCannotBeUsedIsAnErrorThatNamesTheCause(t *testing.T) {
	driver := func(path string) func(*testing.T, *simcuda.Driver) {
		return func(t *testing.T, _ *simcuda.Driver) { t.Setenv("PLAIT_CUDA_DRIVER", path) }
	}
	for name, c := range map[string]struct {
		spoil        func(t *testing.T, d *simcuda.Driver)
		device, want string
	}{
		"no driver":          {driver("/nowhere/libcuda.so.1"), "cuda", "no NVIDIA driver was found: /nowhere/libcuda.so.1"},
		"another library":    {driver("libm.so.6"), "cuda", "libm.so.6 is not a CUDA driver"},
		"the toolkit's stub": {driver(filepath.Join(simcuda.Toolkit(t), "lib/stubs/libcuda.so")), "cuda", "is the CUDA toolkit's stub"},
		"an old driver":      {func(_ *testing.T, d *simcuda.Driver) { d.SetVersion(11080) }, "cuda", "serves CUDA 11.8, and Plait needs 12.0"},
		"no device":          {func(_ *testing.T, d *simcuda.Driver) { d.SetDevices(0) }, "cuda", "sees no GPU"},
		"an old device":      {func(_ *testing.T, d *simcuda.Driver) { d.SetCapability(61) }, "cuda", "capability 6.1, and Plait needs 7.5"},
		"too few devices":    {func(*testing.T, *simcuda.Driver) {}, "cuda:2", "there is no cuda:2"},
		"a broken driver":    {func(_ *testing.T, d *simcuda.Driver) { d.SetInitResult(mismatch) }, "cuda", "cuInit failed"},
	} {
		t.Run(name, func(t *testing.T) {
			c.spoil(t, useSimulator(t))
			b := branches()
			_, err := engine.OpenBytes(file(t, b), options(t, "device", c.device))
			require.ErrorIs(t, err, engine.DeviceError)
			require.ErrorContains(t, err, c.want)

			s := open(t, b, "device", c.device+",cpu")
			assert.Nil(t, s.Device())
			require.ErrorContains(t, s.Fallback(), c.want)
			check(t, s, b, b.Random(1, width))
		})
	}
}

func TestTheFirstListedDeviceThatWorksIsTaken(t *testing.T) {
	useSimulator(t)
	b := branches()
	for list, want := range map[string]string{"cuda,cpu": "cuda:0", "cuda:5, cuda:1": "cuda:1", "cpu,cuda": "cpu"} {
		s := open(t, b, "device", list)
		assert.Equal(t, want, engine.NameOf(s.Device()))
		assert.Equal(t, want == "cuda:1", s.Fallback() != nil)
		check(t, s, b, b.Random(2, width))
	}
	for _, list := range []string{"gpu", "cuda:", "cuda:-1", "cuda,", "cpu:0"} {
		require.ErrorContains(t, new(engine.Options).Set("device", list), "unknown device")
	}
}

// varied has weights, branches, shapes that depend on data, a node for the host, a body and a state.
func varied() (b *graphtest.Builder, output, input string) {
	b = graphtest.New(1)
	input = b.Input(2, width)
	x := b.Op("MatMul", b.Op("Add", input, b.Input(2, width)), b.Weights(width, width))
	late := b.Op("Softmax", b.Op("Reshape", b.Op("Tanh", x), b.Feed(tensor.Vector[int64](-1, 2, 2))))
	body := b.Sub(3, func(in []string) []string { return []string{in[1], b.Op("Tanh", in[2])} })
	output = b.Op("Softmax", x)
	b.Output(b.Op("Det", late), b.With("Loop", attrs{"body": body}, b.Feed(tensor.Scalar[int64](2)), "", x), output)
	return b, output, input
}

func TestAnAllocationThatFailsAtAnySiteLeavesTheSessionUsable(t *testing.T) {
	simcuda.Library(t) // On hardware it skips here: the loop would never end.
	b, output, input := varied()
	model, want := file(t, b), b.Want(t)
	sites := 0
	for injected := true; injected; sites++ {
		t.Run("", func(t *testing.T) {
			d := useSimulator(t)
			d.SetSeed(sites)
			d.Fail(simcuda.Allocation, sites+1, outOfMemory)
			defer func() { injected = d.Counts().InjectedFailures > 0 && !t.Failed() }()
			twice := func(do func() error) {
				if err := do(); err != nil {
					require.ErrorIs(t, err, engine.OutOfMemory)
					require.NoError(t, do())
				}
			}
			var s *engine.Session
			twice(func() (err error) {
				s, err = engine.OpenBytes(model, options(t, "execution", "serial"))
				return err
			})
			defer s.Close()
			state, err := s.NewState([]string{output}, []string{input})
			require.NoError(t, err)
			defer state.Close()
			named := &engine.Request{Inputs: b.Feeds, State: state}
			for _, port := range s.Inputs() {
				named.InputNames = append(named.InputNames, port.Name)
			}
			for _, r := range []*engine.Request{{Inputs: b.Feeds}, {Inputs: b.Feeds}, named} {
				twice(func() error {
					got, err := s.Run(t.Context(), r)
					if err == nil {
						graphtest.RequireCloseAtScale(t, want[:len(got)], got, 1e-5, 1)
					}
					return err
				})
			}
		})
	}
	assert.Greater(t, sites, 30)
}

func TestARunThatIsTooLargeForTheDeviceCostsNoSession(t *testing.T) {
	d, b := useSimulator(t), branches()
	d.SetMemory(1 << 20)
	s := open(t, b)
	check(t, s, b, b.Random(2, width))
	_, err := try(t, s, b.Random(4000, width))
	require.ErrorIs(t, err, engine.OutOfMemory)
	require.ErrorContains(t, err, "more bytes are needed on cuda:0")
	check(t, s, b, b.Random(2, width))
}

func TestABadIndexNamesItsNodeAndCostsNoSession(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, _ int) {
		b := graphtest.New(1)
		gathered := b.Op("Gather", b.Weights(5, width), b.Feed(tensor.Of(tensor.Shape{1, 2}, []int64{0, 1})))
		b.Output(b.Op("Add", b.Op("Softmax", b.Input(2, width)), b.Op("Softmax", gathered)))
		s := open(t, b)
		for range 3 { // The last is a replay.
			_, err := try(t, s, tensor.Of(tensor.Shape{1, 2}, []int64{4, -77}), b.Feeds[1])
			require.ErrorIs(t, err, engine.RunFailed)
			require.ErrorContains(t, err, "(Gather)")
			require.ErrorContains(t, err, "-77")
			check(t, s, b, b.Feeds...)
		}
	})
}

func TestAPoisonedContextIsReportedAsSuch(t *testing.T) {
	d := simcuda.New(t) // Nothing on it can be freed.
	t.Setenv("PLAIT_CUDA_DRIVER", d.Path)
	b := branches()
	s := open(t, b)
	check(t, s, b, b.Feeds...)
	d.Poison(0, illegalAddress)

	_, runErr := try(t, s, b.Feeds...)
	_, openErr := engine.OpenBytes(file(t, b), options(t))
	for _, err := range []error{runErr, openErr} {
		require.ErrorIs(t, err, engine.DeviceError)
		require.ErrorContains(t, err, "cuda:0 is poisoned")
		require.ErrorContains(t, err, "CUDA_ERROR_ILLEGAL_ADDRESS")
	}
	other := open(t, b, "device", "cuda:0,cuda:1")
	check(t, other, b, b.Feeds...)
}
