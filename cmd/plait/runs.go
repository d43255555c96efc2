package main

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
)

// Without --runs, a measurement takes measuringTime, within these numbers of runs.
const (
	measuringTime       = 2 * time.Second
	leastRuns, mostRuns = 5, 100_000
)

// runsFlag counts the runs of a measurement.
type runsFlag struct {
	wanted int64 // or 0 to go by time
	done   atomic.Int64
}

func (r *runsFlag) addTo(command *cobra.Command) {
	command.Flags().Func("runs", "measure `N` runs (default: those of 2 seconds, and at least 5)", func(text string) (err error) {
		if r.wanted, err = strconv.ParseInt(text, 10, 64); err != nil || r.wanted < 1 {
			return errors.New("expected a whole number above 0")
		}
		return nil
	})
}

// begin starts the measurement, and returns what to ask after each run whether to go on.
func (r *runsFlag) begin() (again func() bool) {
	progress.follow(func() string {
		if r.wanted > 0 {
			return fmt.Sprintf("Measuring: run %d of %d", min(r.done.Load()+1, r.wanted), r.wanted)
		}
		return fmt.Sprintf("Measuring: run %d", r.done.Load()+1)
	})
	start := time.Now()
	return func() bool {
		done := r.done.Add(1)
		if r.wanted > 0 {
			return done < r.wanted
		}
		return done < leastRuns || done < mostRuns && time.Since(start) < measuringTime
	}
}
