package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/npy"
)

// run is what the flags of the run command ask for.
type run struct {
	options engine.Options
	entry   entryFlag
	outputs []string // nil for all
	outFile string   // empty for a summary
}

func runCommand() *cobra.Command {
	var r run
	command := &cobra.Command{
		Use:   "run MODEL [[NAME=]FILE]...",
		Short: "Run a model on arrays from .npy and .npz files",
		Long: `Run a model on arrays from .npy and .npz files, and print a summary of its outputs or save them.

An array goes to the input that NAME=, its name in a .npz file, or the name of its .npy file gives.
The other inputs take, in order, the other files of one array, and the arrays of a .npz file that
are numbered (arr_0, arr_1, ... or in0, in1, ...).`,
		Example: `  plait run model.onnx image.npy
  plait run model.onnx input_ids=ids.npy attention_mask=mask.npy -o results.npz
  plait run model.ort inputs.npz --output logits -o logits.npy --threads 2`,
		Args: modelAndFiles,
		RunE: func(command *cobra.Command, args []string) error { return r.execute(command, args[0], args[1:]) },
	}
	flags := command.Flags()
	flags.StringArrayVar(&r.outputs, "output", nil, "give only the output of this `NAME`; may be repeated")
	flags.FuncP("out-file", "o", "save the outputs in a .npz `FILE`, or one output in a .npy file", r.setOutFile)
	flags.StringVar(&r.options.TracePrefix, "trace", "", "write a trace for Perfetto to a file whose path begins with `PREFIX`")
	r.entry.addTo(command)
	addThreadsFlag(command, &r.options)
	return command
}

func (r *run) setOutFile(path string) error {
	if !hasExtension(path, ".npy") && !hasExtension(path, ".npz") {
		return errors.New("expected a name that ends in .npz or .npy")
	}
	r.outFile = path
	return nil
}

func (r *run) execute(command *cobra.Command, model string, args []string) error {
	session, err := r.entry.open(model, r.options)
	if err != nil {
		return err
	}
	defer session.Close()

	names := r.outputs
	if names == nil {
		names = portNames(session.Outputs())
	}
	if hasExtension(r.outFile, ".npy") && len(names) != 1 {
		return fmt.Errorf("%s can hold one output, and there are %d: %q; pick one with --output, or save a .npz file",
			r.outFile, len(names), names)
	}
	inputs := newFeeds(session)
	request, err := inputs.read(args)
	if err != nil {
		return err
	}
	for _, source := range append(inputs.paths, model) {
		if sameFile(r.outFile, source) {
			return fmt.Errorf("saving to %s would replace %s, which this run reads", r.outFile, source)
		}
	}

	request.OutputNames = r.outputs
	results, err := session.Run(command.Context(), request)
	if err != nil {
		return err
	}
	if trace, err := session.EndTrace(); err != nil {
		return err
	} else if trace != "" {
		note("the trace is in %s", trace)
	}
	if r.outFile == "" {
		_, err = io.WriteString(command.OutOrStdout(), summarize(names, results))
		return err
	}
	err = engine.Replace(r.outFile, func(w io.Writer) error {
		if hasExtension(r.outFile, ".npy") {
			return npy.Write(w, &results[0])
		}
		return npy.WriteArchive(w, names, results)
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", r.outFile, err)
	}
	return nil
}

func portNames(ports []graph.Port) []string {
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = p.Name
	}
	return names
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
