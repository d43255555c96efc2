package engine

import (
	"cmp"
	"strconv"

	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/workers"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/executor"
)

// Version is the version of Plait. The builds of the C library and of the bindings read it here.
const Version = "0.1.0"

// maxThreads is far above any use, and far below what would exhaust the process.
const maxThreads = 1024

// Execution says whether independent branches of a graph run at the same time.
type Execution = executor.Mode

var executions = map[string]Execution{"auto": executor.Auto, "serial": executor.Serial, "parallel": executor.Parallel}

// Options says how to open a session. The zero Options is the default.
type Options struct {
	Threads     int    // that compute, the caller's included; 0 is one for each usable processor
	WeightsDir  string // of external weights, if not the model's own folder
	Execution   Execution
	MemoryLimit int    // bytes of working memory on each device; 0 is none
	TracePrefix string // of the file that EndTrace writes; runs are traced unless it is empty
	Operators   []CustomOp
	// Device lists the devices to try, as plait.h does, and is the CPU if it is empty.
	Device    string
	Precision string // as plait.h names it, or empty for the default
	// Devices are the back ends beside the host's, with the number of streams that each may use.
	Devices []plan.Place
	// Writing, if set, hears from Convert and Split before they make a file, and then of each piece of that.
	// An error stops them, and they leave no file.
	Writing func(bytes int) error
}

// Set sets an option by the key that plait.h documents.
func (o *Options) Set(key, value string) (err error) {
	changed := *o
	switch key {
	case "threads":
		changed.Threads, err = wholeNumber(key, value)
	case "weights_dir":
		changed.WeightsDir = value
	case "execution":
		var ok bool
		if changed.Execution, ok = executions[value]; !ok {
			err = Errorf(InvalidArgument, `option "execution" is %q, expected "auto", "serial" or "parallel"`, value)
		}
	case "memory_limit":
		changed.MemoryLimit, err = wholeNumber(key, value)
	case "trace_prefix":
		changed.TracePrefix = value
	case "device":
		changed.Device = value
	case "precision":
		changed.Precision = value
	default:
		err = Errorf(InvalidArgument,
			`unknown option %q, expected "threads", "weights_dir", "execution", "memory_limit", "trace_prefix", "device" or "precision"`, key)
	}
	if err := cmp.Or(err, changed.check()); err != nil {
		return err
	}
	*o = changed
	return nil
}

func wholeNumber(key, value string) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil {
		return 0, Errorf(InvalidArgument, "option %q is %q, expected a whole number", key, value)
	}
	return n, nil
}

func (o *Options) check() error {
	if o.Threads < 0 || o.Threads > maxThreads {
		return Errorf(InvalidArgument, `option "threads" is %d, expected 0 to %d`, o.Threads, maxThreads)
	}
	if o.MemoryLimit < 0 {
		return Errorf(InvalidArgument, `option "memory_limit" is %d, expected a number of bytes, or 0 for no limit`, o.MemoryLimit)
	}
	if _, ok := precisions[o.Precision]; !ok {
		return Errorf(InvalidArgument, `option "precision" is %q, expected "tf32", "float32" or "float16"`, o.Precision)
	}
	for _, name := range o.DeviceNames() {
		if err := checkDeviceName(name); err != nil {
			return err
		}
	}
	return nil
}

func (o *Options) threads() int {
	if o.Threads == 0 {
		return workers.Processors()
	}
	return o.Threads
}

// maxHostLanes bounds the branches that are under way at once, and so the memory that they hold.
const maxHostLanes = 16

// places returns where nodes may run.
func (o *Options) places() []plan.Place {
	host := plan.Place{Backend: cpu.New(o.threads()), Lanes: min(2*o.threads(), maxHostLanes)}
	if len(o.Devices) == 0 && (o.threads() == 1 || o.Execution == executor.Serial) {
		host.Lanes = 1 // Nothing could run beside anything else.
	}
	places := append([]plan.Place{host}, o.Devices...)
	for i := range places {
		places[i].Budget = o.MemoryLimit
	}
	return places
}
