package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

type bench struct {
	trial
	runs runsFlag
}

func benchCommand() (*cobra.Command, action) {
	var b bench
	command := &cobra.Command{
		Use:   "bench",
		Short: "Measure how long a model takes to open and to run, and its memory",
		Long:  "Measure how long a model takes to open, to give its first result and to run, and its memory.",
		Example: `  plait bench model.onnx
  plait bench encoder.onnx --size batch=8 --size sequence=128 --threads 4
  plait bench model.onnx image.npy --runs 100 --device cuda,cpu
  plait bench model.onnx --json | jq .median_ns`,
	}
	b.runs.addTo(command)
	return command, b.complete(command, b.measure)
}

func (b *bench) measure(ctx context.Context) (report, error) {
	// Without a state, variables are constants, and much of a streaming model folds away.
	if len(b.session.Variables()) > 0 {
		state, err := b.session.NewState(nil, nil)
		if err != nil {
			return nil, err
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
		_, err := b.session.Run(ctx, b.request)
		return time.Since(start), b.advise(err)
	}
	first, err := run()
	var times []time.Duration
	for again, more := b.runs.begin(), true; err == nil && more; more = again() {
		var took time.Duration
		took, err = run()
		times = append(times, took)
	}
	if err != nil {
		return nil, err
	}
	var process unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_SELF, &process); err != nil {
		return nil, err
	}

	slices.Sort(times)
	percentile := func(p int) time.Duration { return times[((len(times)-1)*p+50)/100] }
	usage := b.session.Usage()
	return measurement{
		setting: b.setting, Open: b.opening, First: first, Runs: len(times),
		Median: percentile(50), Low: percentile(10), High: percentile(90), Least: percentile(0), Most: percentile(100),
		Weights: usage.Weights, Working: usage.Peak, Process: int(process.Maxrss) << 10,
	}, nil
}

type measurement struct {
	setting
	Open    time.Duration `json:"open_ns"`
	First   time.Duration `json:"first_run_ns"`
	Runs    int           `json:"runs"`
	Median  time.Duration `json:"median_ns"`
	Low     time.Duration `json:"p10_ns"`
	High    time.Duration `json:"p90_ns"`
	Least   time.Duration `json:"min_ns"`
	Most    time.Duration `json:"max_ns"`
	Weights int           `json:"weight_bytes"`
	Working int           `json:"working_peak_bytes"`
	Process int           `json:"process_peak_bytes"`
}

func (m measurement) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%vTime\n", m.setting)
	if m.Device != engine.CPU {
		fmt.Fprintf(&text, "  Device\t%s\n", m.Device)
	}
	fmt.Fprintf(&text, "  Threads\t%d\n  Open\t%v\n  First run\t%v\n", m.Threads, rounded(m.Open), rounded(m.First))
	fmt.Fprintf(&text, "  Later runs\t%d\n  Median\t%v\n", m.Runs, rounded(m.Median))
	fmt.Fprintf(&text, "  10%% to 90%%\t%v to %v\n  Least to most\t%v to %v\n", rounded(m.Low), rounded(m.High), rounded(m.Least), rounded(m.Most))
	fmt.Fprintf(&text, "\nMemory\n  Weights\t%s\n  Working peak\t%s\n", mebibytes(m.Weights), mebibytes(m.Working))
	fmt.Fprintf(&text, "  Process peak\t%s\n", mebibytes(m.Process))
	return text.String()
}

func mebibytes(bytes int) string { return fmt.Sprintf("%.2f MiB", float64(bytes)/(1<<20)) }
