package tests

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/internal/graphtest/files"
)

func FuzzONNX(f *testing.F)   { fuzz(f, fuzzed["onnx"]) }
func FuzzORT(f *testing.F)    { fuzz(f, fuzzed["ort"]) }
func FuzzTFLite(f *testing.F) { fuzz(f, fuzzed["tflite"]) }
func FuzzCircle(f *testing.F) { fuzz(f, fuzzed["circle"]) }
func FuzzPlait(f *testing.F)  { fuzz(f, fuzzed["plait"]) }

// target is a format. Few changes of bytes leave a file that can be read, so the fuzzer is also given
// twists to change: each eight bytes of those seed one change that respects the file's structure.
type target struct {
	seeds func(t testing.TB) [][]byte
	twist func(d dice, file []byte) []byte
}

var fuzzed = map[string]target{
	"onnx": {onnxSeeds, func(d dice, file []byte) []byte { return d.twistModel(file, files.ONNX) }},
	"ort": {ortSeeds, func(d dice, file []byte) []byte {
		if d.IntN(3) == 0 {
			return d.twistFlatbuffer(file)
		}
		return d.twistModel(file, files.ORT)
	}},
	"tflite": {tfliteSeeds, dice.twistFlatbuffer},
	"circle": {circleSeeds, dice.twistFlatbuffer},
	"plait":  {plaitSeeds, dice.twistPlait},
}

const (
	maxTwists = 4
	// What a model is allowed, and how much more memory than ever before it may make the process hold.
	fuzzMemory   = 8 << 20
	fuzzDeadline = 100 * time.Millisecond
	runaway      = 1 << 30
)

// fuzz leaves hangs to the fuzzer, which gives up on an input after ten seconds.
func fuzz(f *testing.F, format target) {
	if testing.Short() {
		f.Skip("the race detector would only make it slow")
	}
	if !isFuzzWorker() {
		for _, seed := range format.seeds(f) {
			f.Add(seed, []byte{})
		}
	}
	f.Fuzz(func(t *testing.T, file, twists []byte) { _ = survive(t, format.twisted(file, twists), diceOf(twists)) })
}

// Were the seeds refused, or were a twist to ruin its file, the fuzzer would test only the readers.
func TestSeedsRunAndManyStillDoAfterATwist(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector would only make it slow")
	}
	const each = 12
	for name, format := range fuzzed {
		t.Run(name, func(t *testing.T) {
			runs := func(file, twist []byte) bool {
				err := survive(t, file, diceOf(twist))
				return err == nil || errors.Is(err, engine.DeadlineExceeded)
			}
			seeds, ran, twisted := format.seeds(t), 0, 0
			for i, seed := range seeds {
				if runs(seed, nil) {
					ran++
				}
				for j := range each {
					twist := []byte{byte(i), byte(j)}
					if file := format.twisted(seed, twist); runs(file, twist) && !bytes.Equal(file, seed) {
						twisted++
					}
				}
			}
			t.Logf("%d of %d seeds ran, and %d of %d twisted ones", ran, len(seeds), twisted, each*len(seeds))
			assert.Greater(t, ran, len(seeds)*3/4)
			assert.Greater(t, twisted, each*len(seeds)/8)
		})
	}
}

func (format target) twisted(file, twists []byte) []byte {
	file = slices.Clone(file)
	for twist := range slices.Chunk(twists[:min(len(twists), 8*maxTwists)], 8) {
		file = format.twist(diceOf(twist), file)
	}
	return sealed(file)
}

// dice makes the choices that some bytes stand for.
type dice struct{ *rand.Rand }

func diceOf(bytes []byte) dice { return dice{rand.New(rand.NewPCG(xxh3.Hash(bytes), 0))} }

func roll[T any](d dice, choices ...T) (choice T) {
	if len(choices) == 0 {
		return choice
	}
	return choices[d.IntN(len(choices))]
}

// survive opens a file and runs it, with every kernel between guard pages. Whatever the file holds,
// nothing may panic, fault or take much memory. It returns the error of opening, or of the first run.
func survive(t *testing.T, file []byte, d dice) error {
	cpu.Witness = graphtest.Fence
	peak := peakMemory(t)
	defer func() {
		cpu.Witness = nil
		require.Less(t, peakMemory(t)-peak, runaway, "memory ran away")
	}()
	o := withCopy(t)
	o.MemoryLimit, o.Threads = fuzzMemory, roll(d, 1, 1, 1, 3)
	s, err := engine.OpenBytes(file, o)
	if requireNoPanic(t, err); err != nil {
		return err
	}
	defer s.Close()
	requireNoPanic(t, s.Restore())
	state, _ := s.NewState(nil, nil) // It is nil for a model without variables.
	if state != nil {
		defer state.Close()
	}
	err = d.run(t, s, nil, false)
	if state != nil || len(s.Accepted()) > len(s.Inputs()) {
		_ = d.run(t, s, state, true)
	}
	for _, name := range s.Entries()[:min(len(s.Entries()), 3)] {
		entry, err := s.Entry(name)
		if requireNoPanic(t, err); err == nil {
			_ = d.run(t, entry, state, false)
			entry.Close()
		}
	}
	return err
}

func requireNoPanic(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		require.NotEqual(t, engine.Internal, engine.CodeOf(err), "%v", err)
	}
}

func peakMemory(t *testing.T) int {
	var usage unix.Rusage
	require.NoError(t, unix.Getrusage(unix.RUSAGE_SELF, &usage))
	return int(usage.Maxrss) << 10
}

// run invents the inputs that are needed. It may also feed the others their defaults, which the plan
// then cannot take for constants.
func (d dice) run(t *testing.T, s *engine.Session, state *engine.State, withDefaults bool) error {
	r, sizes, room := &engine.Request{State: state}, map[string]int{}, fuzzMemory
	r.Alloc = func(_ int, _ tensor.Type, _ tensor.Shape, size int) ([]byte, error) {
		if size > fuzzMemory {
			return nil, device.ErrNoMemory
		}
		return make([]byte, size), nil
	}
	for _, port := range s.Inputs() {
		input := d.input(port, sizes, room)
		if input == nil {
			return fmt.Errorf("input %q cannot be invented", port.Name)
		}
		r.InputNames, r.Inputs, room = append(r.InputNames, port.Name), append(r.Inputs, input), room-len(input.Data)
	}
	for _, name := range s.Accepted() {
		if value := s.Def().Constants[name]; withDefaults && value != nil && value.Type.Supported() {
			r.InputNames, r.Inputs = append(r.InputNames, name), append(r.Inputs, value)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), fuzzDeadline)
	defer cancel()
	outputs, err := s.Run(ctx, r)
	requireNoPanic(t, err)
	for _, output := range outputs {
		require.NoError(t, output.Check())
	}
	return err
}

// input returns a value that suits a port, or nil if none fits the room.
func (d dice) input(port graph.Port, sizes map[string]int, room int) *tensor.Tensor {
	switch t := port.Type; {
	case !t.Supported():
		return nil
	case t.IsMap():
		return tensor.EncodeItems(t, d.tensor(t.Key(), tensor.Shape{1}), d.tensor(t.Item(), tensor.Shape{1})).Tensor()
	case t.IsContainer():
		port.Type = t.Item()
		item := d.input(port, sizes, room/2)
		if item == nil {
			return nil
		}
		if t.IsOptional() {
			return tensor.EncodeItems(t, []*tensor.Tensor{item}[:roll(d, 0, 1, 1)]...).Tensor()
		}
		return tensor.EncodeItems(t, []*tensor.Tensor{item, item}[:d.IntN(3)]...).Tensor()
	case !port.Ranked:
		port.Axes = slices.Repeat([]graph.Axis{{Size: graph.Free}}, d.IntN(5))
	}
	shape := tensor.Shape{}
	for _, axis := range port.Axes {
		if axis.Size == graph.Free {
			if _, tied := sizes[axis.Name]; !tied || axis.Name == "" {
				sizes[axis.Name] = roll(d, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 9)
			}
			axis.Size = sizes[axis.Name]
		}
		shape = append(shape, axis.Size)
	}
	if size, err := shape.Bytes(tensor.Int64); err != nil || size > room/8 {
		return nil
	}
	return d.tensor(port.Type, shape)
}
