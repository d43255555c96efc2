package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

func splitCommand() (*cobra.Command, action) {
	var (
		options    engine.Options
		how        = engine.SplitOptions{Stages: 1, Sizes: map[string]int{}}
		sizes      sizeFlags
		folder     string
		unprepared bool
	)
	command := &cobra.Command{
		Use:   "split MODEL --stages N",
		Short: "Cut a model into .plait files that run one after another",
		Long: `Cut a model into .plait files that run one after another, each with only its own weights. Each input
of a part is an input of the model, or the output of that name of an earlier part.

The parts are balanced for a batch of 1, and 128 for each other free size that no flag gives. They run
with any sizes.`,
		Example: `  plait split model.onnx --stages 2
  plait split encoder.onnx --stages 2 --size sequence=512 -o parts
  plait split model.ort --stages 2 --balance weights --json | jq '.parts[].weight_bytes'`,
		Args:              oneModel,
		ValidArgsFunction: completeModel(),
	}
	flags := command.Flags()
	flags.Func("stages", "cut it into `N` parts", func(text string) (err error) {
		if how.Stages, err = strconv.Atoi(text); err != nil {
			return errors.New("expected a whole number")
		}
		return how.Check()
	})
	flags.Func("balance", "have the parts share this `MEASURE` evenly: cost (default) or weights", func(text string) error {
		how.Balance = text
		return how.Check()
	})
	flags.Func("size", "balance for these free sizes of one name, as `NAME=N`; may be repeated", sizes.setSize)
	flags.StringVarP(&folder, "out-dir", "o", "", "write the parts into this `FOLDER` (default: model-stages for model.onnx)")
	flags.BoolVar(&unprepared, "no-prepared", false, "leave the prepared parts out, for files that are smaller and slower to open")
	addOptionFlags(command, &options, threadsFlag, weightsDirFlag)
	cobra.CheckErr(errors.Join(
		command.MarkFlagRequired("stages"), command.MarkFlagDirname("out-dir"),
		command.RegisterFlagCompletionFunc("stages", cobra.NoFileCompletions),
		command.RegisterFlagCompletionFunc("balance", oneOf("cost", "weights")),
	))
	return command, func(ctx context.Context, args []string) (report, error) {
		source := args[0]
		if folder == "" {
			folder = strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)) + "-stages"
		}
		for _, size := range sizes.sizes {
			how.Sizes[size.name] = size.value
		}
		progress.show("Choosing where to cut " + baseName(source))
		how.Prepared, options.Writing = !unprepared, watchWriting(ctx, folder)
		parts, err := engine.Split(source, folder, how, options)
		if err != nil {
			return nil, err
		}
		return describeParts(parts)
	}
}

type splitting struct {
	Parts []part `json:"parts"`
}

type part struct {
	conversion
	Cost     float64 `json:"cost_share"`
	Weights  int     `json:"weight_bytes"`
	Received int     `json:"received_bytes"`
	Inputs   []name  `json:"inputs"`
	Outputs  []name  `json:"outputs"`
}

func describeParts(parts []engine.Part) (report, error) {
	var s splitting
	nameOf := func(p graph.Port) name { return name(p.Name) }
	for _, p := range parts {
		file, err := describeFile(p.Path, p.Missing)
		if err != nil {
			return nil, err
		}
		s.Parts = append(s.Parts, part{file, p.Cost, p.Weights, p.Received, each(p.Inputs, nameOf), each(p.Outputs, nameOf)})
	}
	return s, nil
}

func (s splitting) String() string {
	return strings.Join(each(s.Parts, func(p part) string {
		return fmt.Sprintf("%s\n  Cost\t%.0f%%\n  Weights\t%s\n  Receives\t%s\n  Inputs\t%s\n  Outputs\t%s\n", display(p.File), 100*p.Cost,
			humanize.IBytes(uint64(p.Weights)), humanize.IBytes(uint64(p.Received)), tensor.List(p.Inputs), tensor.List(p.Outputs))
	}), "\n")
}
