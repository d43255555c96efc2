package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

type bench struct {
	trial
	runs runsFlag
}

func benchCommand() *cobra.Command {
	var b bench
	command := b.command(&cobra.Command{
		Use:   "bench",
		Short: "Measure how long a model takes to open and to run, and its memory",
		Long:  "Measure how long a model takes to open, to give its first result and to run, and its memory.",
		Example: `  plait bench model.onnx
  plait bench model.onnx --size batch=8 --size sequence=128 --threads 4
  plait bench model.onnx image.npy --runs 100`,
	}, b.execute)
	b.runs.addTo(command)
	return command
}

func (b *bench) execute(command *cobra.Command) error {
	// Without a state, variables are constants, and much of a streaming model folds away.
	if len(b.session.Variables()) > 0 {
		state, err := b.session.NewState(nil, nil)
		if err != nil {
			return err
		}
		defer state.Close()
		b.request.State = state
	}
	// Outputs keep their memory, so that no run pays for collecting that of others.
	outputs := make([][]byte, len(b.session.Outputs()))
	b.request.Alloc = func(i int, _ tensor.Type, _ tensor.Shape, size int) (_ []byte, err error) {
		if len(outputs[i]) != size {
			outputs[i], err = device.Make(size)
		}
		return outputs[i], err
	}
	run := func() (time.Duration, error) {
		start := time.Now()
		_, err := b.session.Run(command.Context(), b.request)
		return time.Since(start), b.advise(err)
	}
	first, err := run()
	var times []time.Duration
	for start := time.Now(); err == nil && b.runs.wantsMore(len(times), start); {
		var took time.Duration
		took, err = run()
		times = append(times, took)
	}
	if err != nil {
		return err
	}
	var process unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_SELF, &process); err != nil {
		return err
	}

	slices.Sort(times)
	percentile := func(p int) time.Duration { return rounded(times[((len(times)-1)*p+50)/100]) }
	usage, text := b.session.Usage(), &strings.Builder{}
	fmt.Fprintf(text, "Time\n  Threads\t%d\n  Open\t%v\n  First run\t%v\n", b.session.Threads(), rounded(b.opening), rounded(first))
	fmt.Fprintf(text, "  Later runs\t%d\n  Median\t%v\n", len(times), percentile(50))
	fmt.Fprintf(text, "  10%% to 90%%\t%v to %v\n  Least to most\t%v to %v\n", percentile(10), percentile(90), percentile(0), percentile(100))
	fmt.Fprintf(text, "\nMemory\n  Weights\t%s\n  Working peak\t%s\n", mebibytes(usage.Weights), mebibytes(usage.Peak))
	fmt.Fprintf(text, "  Process peak\t%s\n", mebibytes(int(process.Maxrss)<<10))
	return printTable(command, text)
}

func mebibytes(bytes int) string { return fmt.Sprintf("%.2f MiB", float64(bytes)/(1<<20)) }
