package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

func profileCommand() (*cobra.Command, action) {
	var t trial
	var runs runsFlag
	command := &cobra.Command{
		Use:   "profile",
		Short: "Show the time, GFLOP/s and kernel of each node",
		Long: `Show the time, GFLOP/s and kernel of each node, the slowest first, and totals by operator.
A time is the median of the runs, and for a node in a loop it is that of all iterations.`,
		Example: `  plait profile encoder.onnx --size sequence=128 --threads 1
  plait profile model.onnx image.npy --device cuda,cpu
  plait profile model.onnx --json | jq '.nodes[0]'`,
	}
	runs.addTo(command)
	return command, t.complete(command, func(ctx context.Context) (report, error) {
		if _, err := t.session.Run(ctx, t.request); err != nil { // It pays for cold caches and fresh pages.
			return nil, t.advise(err)
		}
		nodes, err := t.session.Profile(ctx, t.request, runs.begin())
		if err != nil {
			return nil, t.advise(err)
		}
		return newProfile(t.setting, nodes, int(runs.done.Load())), nil
	})
}

type profile struct {
	setting
	Runs      int              `json:"runs"`
	Nodes     []nodeEffort     `json:"nodes"`
	Operators []operatorEffort `json:"operators"`
	Total     effort           `json:"total"`
}

// effort is what some launches take.
type effort struct {
	Time     time.Duration `json:"time_ns"`
	FLOPs    double        `json:"flops"`
	Launches int           `json:"launches"`
}

type operatorEffort struct {
	Operator name `json:"operator"`
	effort
}

type nodeEffort struct {
	Node   name   `json:"node"`
	Device string `json:"device"`
	Kernel string `json:"kernel"`
	operatorEffort
	Inputs  [][]int `json:"inputs"`
	Outputs [][]int `json:"outputs"`
}

func (e *effort) add(other effort) {
	e.Time, e.FLOPs, e.Launches = e.Time+other.Time, e.FLOPs+other.FLOPs, e.Launches+other.Launches
}

func newProfile(s setting, nodes []engine.NodeProfile, runs int) profile {
	slices.SortStableFunc(nodes, func(a, b engine.NodeProfile) int { return cmp.Compare(b.Time, a.Time) })
	p := profile{setting: s, Runs: runs, Operators: []operatorEffort{}}
	p.Nodes = each(nodes, func(n engine.NodeProfile) nodeEffort {
		op, node := describeNode(n.Node)
		where := s.Device
		if n.Node.Place == plan.Host {
			where = engine.CPU
		}
		return nodeEffort{node, where, n.Node.Name, operatorEffort{op, effort{n.Time, double(n.FLOPs), n.Launches}}, shapesOf(n.Inputs), shapesOf(n.Outputs)}
	})
	for _, n := range p.Nodes {
		i := slices.IndexFunc(p.Operators, func(o operatorEffort) bool { return o.Operator == n.Operator })
		if i < 0 {
			i, p.Operators = len(p.Operators), append(p.Operators, operatorEffort{Operator: n.Operator})
		}
		p.Operators[i].add(n.effort)
		p.Total.add(n.effort)
	}
	slices.SortStableFunc(p.Operators, func(a, b operatorEffort) int { return cmp.Compare(b.Time, a.Time) })
	return p
}

// shapesOf returns those of the tensors that are present.
func shapesOf(tensors []tensor.Tensor) [][]int {
	present := slices.DeleteFunc(slices.Clone(tensors), func(t tensor.Tensor) bool { return t.Type == 0 })
	return each(present, func(t tensor.Tensor) []int { return listed(t.Shape) })
}

const effortColumns = "  Time\tShare\tGFLOP/s\tLaunches"

func (e effort) columns(total effort) string {
	rate := "-"
	if e.FLOPs > 0 && e.Time > 0 {
		rate = fmt.Sprintf("%.1f", float64(e.FLOPs)/float64(e.Time))
	}
	return fmt.Sprintf("  %v\t%.1f%%\t%s\t%d", rounded(e.Time), 100*float64(e.Time)/float64(max(total.Time, 1)), rate, e.Launches)
}

func (p profile) String() string {
	// Only a session on a device has a column for where each node runs.
	place := func(cell string) string {
		if p.Device == engine.CPU {
			return ""
		}
		return "\t" + cell
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%vNodes\n%s%s\tOperator\tKernel\tNode\tShapes\n", p.setting, effortColumns, place("Device"))
	for _, n := range p.Nodes {
		fmt.Fprintf(&text, "%s%s\t%s\t%s\t%s\t%s -> %s\n",
			n.columns(p.Total), place(n.Device), n.Operator, n.Kernel, n.Node, firstShapes(n.Inputs), firstShapes(n.Outputs))
	}
	fmt.Fprintf(&text, "\nOperators\n%s\tOperator\n", effortColumns)
	for _, o := range p.Operators {
		fmt.Fprintf(&text, "%s\t%s\n", o.columns(p.Total), o.Operator)
	}
	fmt.Fprintf(&text, "\nTotal\n%s\tGFLOP\tThreads\tRuns\n%s\t%.4g\t%d\t%d\n", effortColumns, p.Total.columns(p.Total), p.Total.FLOPs/1e9, p.Threads, p.Runs)
	if p.Device != engine.CPU {
		fmt.Fprintf(&text, "\nEach launch on %s is timed by itself. A usual run replays them as graphs, which plait bench measures.\n", p.Device)
	}
	return text.String()
}

// shownShapes keeps the row of a node that has many inputs to a line.
const shownShapes = 8

func firstShapes(shapes [][]int) string {
	if len(shapes) > shownShapes {
		return listShapes(shapes[:shownShapes]) + " ..."
	}
	return listShapes(shapes)
}
