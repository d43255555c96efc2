package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

func convertCommand() (*cobra.Command, action) {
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
		ValidArgsFunction: completeModel("plait"),
	}
	command.Flags().BoolVar(&unprepared, "no-prepared", false, "leave the prepared part out, for a file that is smaller and slower to open")
	addOptionFlags(command, &options, threadsFlag, weightsDirFlag)
	return command, func(ctx context.Context, args []string) (report, error) {
		source, destination := args[0], args[1]
		progress.show("Preparing " + baseName(source))
		options.Writing = watchWriting(ctx, destination)
		missing, err := engine.Convert(source, destination, !unprepared, options)
		if err != nil {
			return nil, err
		}
		file, err := describeFile(destination, missing)
		if err != nil {
			return nil, err
		}
		return file, nil
	}
}

// describeFile describes a .plait file that has been written, and notes what it needs to be opened.
func describeFile(path string, missing []graph.Op) (conversion, error) {
	if missing != nil {
		names := each(missing, func(op graph.Op) name { return name(op) })
		note("%s opens only with custom operators for %s, which Plait lacks", path, tensor.List(names))
	}
	info, err := os.Stat(path)
	if err != nil {
		return conversion{}, err
	}
	return conversion{path, info.Size(), append([]graph.Op{}, missing...)}, nil
}

type conversion struct {
	File    string     `json:"file"`
	Bytes   int64      `json:"bytes"`
	Missing []graph.Op `json:"missing_operators"`
}

func (conversion) String() string { return "" }
