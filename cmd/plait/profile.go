package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

func profileCommand() *cobra.Command {
	var t trial
	var wanted runsFlag
	command := t.command(&cobra.Command{
		Use:   "profile",
		Short: "Show the time, GFLOP/s and kernel of each node",
		Long: `Show the time, GFLOP/s and kernel of each node, the slowest first, and totals by operator.
A time is the median of the runs, and for a node in a loop it is that of all iterations.`,
		Example: `  plait profile model.onnx --size sequence=128 --threads 1
  plait profile model.onnx inputs.npz | less -S`,
	}, func(command *cobra.Command) error {
		if _, err := t.session.Run(command.Context(), t.request); err != nil { // It pays for cold caches and fresh pages.
			return t.advise(err)
		}
		runs, start := 0, time.Now()
		nodes, err := t.session.Profile(command.Context(), t.request, func() bool { runs++; return wanted.wantsMore(runs, start) })
		if err != nil {
			return t.advise(err)
		}
		return printTable(command, profileTable(nodes, runs, t.session.Threads()))
	})
	wanted.addTo(command)
	return command
}

// effort is what some launches take.
type effort struct {
	time     time.Duration
	flops    float64
	launches int
}

func (e effort) plus(n engine.NodeProfile) effort {
	return effort{e.time + n.Time, e.flops + n.FLOPs, e.launches + n.Launches}
}

const effortColumns = "  Time\tShare\tGFLOP/s\tLaunches"

func (e effort) columns(total effort) string {
	rate := "-"
	if e.flops > 0 && e.time > 0 {
		rate = fmt.Sprintf("%.1f", e.flops/float64(e.time))
	}
	return fmt.Sprintf("  %v\t%.1f%%\t%s\t%d", rounded(e.time), 100*float64(e.time)/float64(max(total.time, 1)), rate, e.launches)
}

func profileTable(nodes []engine.NodeProfile, runs, threads int) *strings.Builder {
	slices.SortStableFunc(nodes, func(a, b engine.NodeProfile) int { return cmp.Compare(b.Time, a.Time) })
	var total effort
	var operators []string
	byOperator := map[string]effort{}
	for _, n := range nodes {
		op, _ := describeNode(n.Node)
		if byOperator[op].launches == 0 {
			operators = append(operators, op)
		}
		total, byOperator[op] = total.plus(n), byOperator[op].plus(n)
	}
	slices.SortStableFunc(operators, func(a, b string) int { return cmp.Compare(byOperator[b].time, byOperator[a].time) })

	text := &strings.Builder{}
	fmt.Fprintf(text, "Nodes\n%s\tOperator\tKernel\tNode\tShapes\n", effortColumns)
	for _, n := range nodes {
		op, name := describeNode(n.Node)
		fmt.Fprintf(text, "%s\t%s\t%s\t%s\t%s -> %s\n", effort{}.plus(n).columns(total), op, n.Node.Name, name, listShapes(n.Inputs), listShapes(n.Outputs))
	}
	fmt.Fprintf(text, "\nOperators\n%s\tOperator\n", effortColumns)
	for _, op := range operators {
		fmt.Fprintf(text, "%s\t%s\n", byOperator[op].columns(total), op)
	}
	fmt.Fprintf(text, "\nTotal\n%s\tGFLOP\tThreads\tRuns\n%s\t%.4g\t%d\t%d\n", effortColumns, total.columns(total), total.flops/1e9, threads, runs)
	return text
}

// shownShapes keeps the row of a node that has many inputs to a line.
const shownShapes = 8

func listShapes(tensors []tensor.Tensor) string {
	var texts []string
	for _, t := range tensors {
		if t.Type != 0 {
			texts = append(texts, t.Shape.String())
		}
	}
	if len(texts) > shownShapes {
		texts = append(texts[:shownShapes], "...")
	}
	return strings.Join(texts, " ")
}
