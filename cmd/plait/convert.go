package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

func convertCommand() *cobra.Command {
	var options engine.Options
	var unprepared bool
	command := &cobra.Command{
		Use:   "convert MODEL OUT",
		Short: "Write a model as a .plait file, which opens at once",
		Long: `Write a model as a .plait file. Beside the model, that holds its weights as they are packed for this
processor, so that opening only maps them. Any processor and any later Plait can run the file.`,
		Example: `  plait convert model.onnx model.plait
  plait convert model.tflite model.plait --no-prepared`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("expected MODEL and OUT, got %d arguments", len(args))
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			missing, err := engine.Convert(args[0], args[1], !unprepared, options)
			if missing != nil {
				note("%s opens only with custom operators for %s, which Plait lacks", args[1], tensor.List(missing))
			}
			return err
		},
	}
	command.Flags().BoolVar(&unprepared, "no-prepared", false, "leave the prepared part out, for a file that is smaller and slower to open")
	addThreadsFlag(command, &options)
	return command
}
