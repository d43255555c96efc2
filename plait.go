// Package plait runs neural networks from .onnx, .ort, .tflite, .circle and .plait files.
//
// Open a Session, give it a Value for each input, and read the values that it returns.
// The package needs no cgo.
package plait

import (
	"context"
	"runtime"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/internal/engine"
)

// Version is the version of Plait.
const Version = engine.Version

// The kinds of failure. Every error of this package matches one of them under errors.Is, or else the
// error of the context that stopped the run.
var (
	ErrInvalidArgument error = engine.InvalidArgument // a wrong option, name, type or shape
	ErrFile            error = engine.FileError       // a file is missing or cannot be read
	ErrInvalidModel    error = engine.InvalidModel    // not a model, or a damaged or inconsistent one
	ErrUnsupported     error = engine.Unsupported     // the model needs something that Plait lacks
	ErrRunFailed       error = engine.RunFailed       // a node cannot compute its result from these inputs
	ErrOutOfMemory     error = engine.OutOfMemory
	ErrInternal        error = engine.Internal    // a fault in Plait
	ErrDevice          error = engine.DeviceError // a GPU or its driver is missing, too old, or has failed
)

// Option changes how a session is opened.
type Option struct{ apply func(*engine.Options) }

// Threads sets how many threads compute, the caller's included.
// The default, 0, is one for each processor that the process may use.
func Threads(n int) Option { return Option{func(o *engine.Options) { o.Threads = n }} }

// WeightsDir sets the folder of an ONNX model's external weights.
// The default is the model's own folder; a model that is given as bytes has none.
func WeightsDir(dir string) Option { return Option{func(o *engine.Options) { o.WeightsDir = dir }} }

// Device sets where the model runs: "cpu", the default, "cuda", or another GPU such as "cuda:1". Of a list
// such as "cuda,cpu", the first that works is taken. A program that names a GPU must import
// github.com/plait-runtime/plait/cuda, with a blank name.
func Device(name string) Option { return Option{func(o *engine.Options) { o.Device = name }} }

// Precision sets to what a GPU may round the factors of products: "tf32", the default, "float16", or
// "float32" for not at all.
func Precision(name string) Option { return Option{func(o *engine.Options) { o.Precision = name }} }

// Session is a model that is ready to run. It serves any number of goroutines at once.
type Session struct {
	engine *engine.Session
}

// Open opens a model file, whose format is recognised by its content.
func Open(path string, options ...Option) (*Session, error) {
	return newSession(engine.Open(path, combine(options)))
}

// OpenBytes opens a model in memory, of which it makes a copy.
func OpenBytes(model []byte, options ...Option) (*Session, error) {
	return newSession(engine.OpenBytes(model, combine(options)))
}

func combine(options []Option) (combined engine.Options) {
	for _, option := range options {
		if option.apply != nil {
			option.apply(&combined)
		}
	}
	return combined
}

func newSession(e *engine.Session, err error) (*Session, error) {
	if err != nil {
		return nil, err
	}
	s := &Session{e}
	runtime.AddCleanup(s, (*engine.Session).Close, e)
	return s, nil
}

// Device returns the device that the session runs on, and why any that were listed before it are not used.
func (s *Session) Device() (name string, fallback error) {
	return engine.NameOf(s.engine.Device()), s.engine.Fallback()
}

// Entries returns the names of the model's entries, which LiteRT calls signatures. Most models have none.
func (s *Session) Entries() []string { return s.engine.Entries() }

// Entry returns another session of the model, which runs the entry of this name, and has that entry's
// own names and order of inputs and outputs. The two share their weights, threads and working memory,
// and may be closed in either order.
func (s *Session) Entry(name string) (*Session, error) {
	defer runtime.KeepAlive(s)
	return newSession(s.engine.Entry(name))
}

// Close waits for the runs in progress. Outputs stay valid. Later runs fail. The last of a model's
// sessions to be closed frees its memory and threads, which the garbage collector would be slow to do.
func (s *Session) Close() error {
	s.engine.Close()
	return nil
}

// Port is an input or an output, as the model declares it.
type Port struct {
	Name string
	Type Type
	// Shape has -1 for a size that may change from run to run. It is nil if the model does not say.
	// That of a container is that of the tensors in it.
	Shape []int
	// SizeNames has, for each axis, the name of such a size, or "".
	SizeNames []string
	// Quantization is nil unless the file states one, as LiteRT's do.
	Quantization *Quantization
}

// Quantization says that each element of a tensor stands for (element − zero point) × scale.
type Quantization struct {
	// There are as many Scales as ZeroPoints: one, or one for each place along Axis.
	Scales     []float32
	ZeroPoints []int64
	Axis       int
}

// Inputs describes the inputs that a run must be given.
func (s *Session) Inputs() []Port { return describe(s.engine.Inputs()) }

// Outputs describes the outputs that a run can give.
func (s *Session) Outputs() []Port { return describe(s.engine.Outputs()) }

func describe(declared []graph.Port) []Port {
	ports := make([]Port, len(declared))
	for i, d := range declared {
		ports[i] = Port{Name: d.Name, Type: Type(d.Type)}
		if q := d.Quantization; q != nil {
			ports[i].Quantization = &Quantization{slices.Clone(q.Scales), slices.Clone(q.ZeroPoints), q.Axis}
		}
		if d.Ranked {
			ports[i].Shape, ports[i].SizeNames = make([]int, len(d.Axes)), make([]string, len(d.Axes))
		}
		for axis, a := range d.Axes {
			ports[i].Shape[axis], ports[i].SizeNames[axis] = a.Size, a.Name
		}
	}
	return ports
}

// Run runs the model and returns the named values, or all its outputs in order if none is named.
// Any value of the graph may be named, and only what those need is computed. It does not change the
// inputs, whose shapes may differ from run to run. It stops once ctx is done.
//
// The model's variables have their initial values in every run: a streaming model needs RunWith.
func (s *Session) Run(ctx context.Context, inputs map[string]*Value, outputs ...string) ([]*Value, error) {
	return s.run(ctx, nil, inputs, outputs)
}

func (s *Session) run(ctx context.Context, state *engine.State, inputs map[string]*Value, outputs []string) ([]*Value, error) {
	defer runtime.KeepAlive(s)
	request := engine.Request{InputNames: make([]string, 0, len(inputs)), State: state}
	for name := range inputs {
		request.InputNames = append(request.InputNames, name)
	}
	slices.Sort(request.InputNames) // so that of several faults, the same one is reported each time
	for _, name := range request.InputNames {
		if inputs[name] == nil {
			return nil, engine.Errorf(engine.InvalidArgument, "input %q is nil", name)
		}
		request.Inputs = append(request.Inputs, &inputs[name].tensor)
	}
	if len(outputs) > 0 {
		request.OutputNames = outputs
	}
	results, err := s.engine.Run(ctx, &request)
	if err != nil {
		return nil, err
	}
	values := make([]*Value, len(results))
	for i, result := range results {
		values[i] = &Value{result}
	}
	return values, nil
}
