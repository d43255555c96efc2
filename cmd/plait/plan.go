package main

import (
	"context"

	"github.com/spf13/cobra"
)

func planCommand() (*cobra.Command, action) {
	var (
		model modelFlags
		sizes sizeFlags
		asDot bool
	)
	command := &cobra.Command{
		Use:   "plan MODEL",
		Short: "Show how a model would be scheduled, and the memory that it would take",
		Long: `Show how a model would be scheduled, and the memory that it would take, without running it.

Each function is a graph of segments, and each segment a list of steps on one lane, or on the several
streams of a graph that a GPU replays. Of the segments that are ready, the one of highest rank starts
first. A free size that no flag gives is 1.`,
		Example: `  plait plan encoder.onnx --size batch=8 --size sequence=128
  plait plan model.onnx --shape image=1x3x224x224 --device cuda,cpu
  plait plan model.onnx --dot | dot -Tsvg > plan.svg`,
		Args:              oneModel,
		ValidArgsFunction: completeModel(),
		PreRun:            func(command *cobra.Command, _ []string) { command.MarkFlagsMutuallyExclusive("dot", "json") },
	}
	sizes.addTo(command)
	command.Flags().BoolVar(&asDot, "dot", false, "print a Graphviz graph")
	model.addTo(command, sessionFlags...)
	return command, func(_ context.Context, args []string) (report, error) {
		session, err := model.open(args[0])
		if err != nil {
			return nil, err
		}
		defer session.Close()
		shapes, err := sizes.shapesOf(session.Inputs())
		if err != nil {
			return nil, err
		}
		p, layout, err := session.Plan(shapes)
		if err != nil {
			return nil, err
		}
		if asDot {
			return drawing(newOutline(session, p, layout)), nil
		}
		return newOutline(session, p, layout), nil
	}
}
