package engine

import (
	"runtime"
	"strconv"
)

// Version is the version of Plait. The builds of the C library and of the bindings read it here.
const Version = "0.1.0"

// maxThreads is far above any use, and far below what would exhaust the process.
const maxThreads = 1024

// Options says how to open a session. The zero Options is the default.
type Options struct {
	Threads    int    // that compute, the caller's included; 0 is one for each usable processor
	WeightsDir string // of external weights, if not the model's own folder
}

// Set sets an option by the key that plait.h documents.
func (o *Options) Set(key, value string) error {
	changed := *o
	switch key {
	case "threads":
		var err error
		if changed.Threads, err = strconv.Atoi(value); err != nil {
			return Errorf(InvalidArgument, `option "threads" is %q, expected a whole number`, value)
		}
	case "weights_dir":
		changed.WeightsDir = value
	default:
		return Errorf(InvalidArgument, `unknown option %q, expected "threads" or "weights_dir"`, key)
	}
	if err := changed.check(); err != nil {
		return err
	}
	*o = changed
	return nil
}

func (o *Options) check() error {
	if o.Threads < 0 || o.Threads > maxThreads {
		return Errorf(InvalidArgument, `option "threads" is %d, expected 0 to %d`, o.Threads, maxThreads)
	}
	return nil
}

// processors is how many the process may use, given its affinity and its container's quota.
// It is read before the C library raises GOMAXPROCS.
var processors = runtime.GOMAXPROCS(0)

func (o *Options) threads() int {
	if o.Threads == 0 {
		return processors
	}
	return o.Threads
}
