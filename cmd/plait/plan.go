package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/internal/engine"
)

func planCommand() *cobra.Command {
	var (
		options engine.Options
		entry   entryFlag
		sizes   sizeFlags
		asDot   bool
	)
	command := &cobra.Command{
		Use:   "plan MODEL",
		Short: "Show how a model would be scheduled, and the memory that it would take",
		Long: `Show how a model would be scheduled, and the memory that it would take, without running it.

Each function is a graph of segments, and each segment a list of steps on one lane. Of the segments
that are ready, the one of highest rank starts first. A free size that no flag gives is 1.`,
		Example: `  plait plan model.onnx --size batch=8 --size sequence=128
  plait plan model.onnx --shape image=1x3x224x224 --threads 4
  plait plan model.onnx --dot | dot -Tsvg > plan.svg`,
		Args: oneModel,
		RunE: func(command *cobra.Command, args []string) error {
			session, err := entry.open(args[0], options)
			if err != nil {
				return err
			}
			defer session.Close()
			shapes, err := sizes.shapesOf(session.Inputs())
			if err != nil {
				return err
			}
			p, layout, err := session.Plan(shapes)
			if err != nil {
				return err
			}
			o := newOutline(session.Inputs(), p, layout)
			if asDot {
				_, err = fmt.Fprint(command.OutOrStdout(), o.dot())
				return err
			}
			return printTable(command, o)
		},
	}
	sizes.addTo(command)
	command.Flags().BoolVar(&asDot, "dot", false, "print a Graphviz graph")
	entry.addTo(command)
	addThreadsFlag(command, &options)
	return command
}
