package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/npy"
)

// run is what the flags of the run command ask for.
type run struct {
	model   modelFlags
	outputs []string // nil for all
	outFile string   // empty for a summary
	timeout time.Duration
}

func runCommand() (*cobra.Command, action) {
	var r run
	command := &cobra.Command{
		Use:   "run MODEL [[NAME=]FILE]...",
		Short: "Run a model on arrays from .npy and .npz files",
		Long: `Run a model on arrays from .npy and .npz files, and print a summary of its outputs or save them.

An array goes to the input that NAME=, its name in a .npz file, or the name of its .npy file gives.
The other inputs take, in order, the other files of one array, and the arrays of a .npz file that
are numbered (arr_0, arr_1, ... or in0, in1, ...).`,
		Example: `  plait run model.onnx image.npy
  plait run encoder.onnx input_ids=ids.npy attention_mask=mask.npy -o results.npz
  plait run encoder.onnx inputs.npz --output logits -o logits.npy --device cuda,cpu
  plait run model.onnx image.npy --json | jq '.outputs[0].elements'`,
		Args:              modelAndFiles,
		ValidArgsFunction: completeModel("npy", "npz"),
	}
	flags := command.Flags()
	flags.StringArrayVar(&r.outputs, "output", nil, "give only the output of this `NAME`; may be repeated")
	flags.FuncP("out-file", "o", "save the outputs in a .npz `FILE`, or one output in a .npy file", r.setOutFile)
	flags.StringVar(&r.model.options.TracePrefix, "trace", "", "write a trace for Perfetto to a file whose path begins with `PREFIX`")
	flags.Func("timeout", "stop the run, and fail, after this `TIME`, such as 500ms or 2m (default: no limit)", r.setTimeout)
	r.model.addTo(command, sessionFlags...)
	return command, r.execute
}

func (r *run) setTimeout(text string) (err error) {
	if r.timeout, err = time.ParseDuration(text); err != nil || r.timeout < 0 {
		return errors.New("expected a time with its unit, such as 500ms or 2m")
	}
	return nil
}

func (r *run) setOutFile(path string) error {
	if !hasExtension(path, ".npy") && !hasExtension(path, ".npz") {
		return errors.New("expected a name that ends in .npz or .npy")
	}
	r.outFile = path
	return nil
}

func (r *run) execute(ctx context.Context, args []string) (report, error) {
	session, err := r.model.open(args[0])
	if err != nil {
		return nil, err
	}
	defer session.Close()

	res := results{venue: venueOf(session), names: r.outputs, file: r.outFile}
	if res.names == nil {
		res.names = portNames(session.Outputs())
	}
	if hasExtension(r.outFile, ".npy") && len(res.names) != 1 {
		return nil, fmt.Errorf("%s can hold one output, and there are %d: %q; pick one with --output, or save a .npz file",
			r.outFile, len(res.names), res.names)
	}
	inputs := newFeeds(session)
	request, err := inputs.read(args[1:])
	if err != nil {
		return nil, err
	}
	for _, source := range append(inputs.paths, args[0]) {
		if sameFile(r.outFile, source) {
			return nil, fmt.Errorf("saving to %s would replace %s, which this run reads", r.outFile, source)
		}
	}

	request.OutputNames = r.outputs
	if res.values, err = r.inTime(ctx, session, request); err != nil {
		return nil, err
	}
	if prefix := r.model.options.TracePrefix; prefix != "" {
		if err := watchWriting(ctx, prefix)(0); err != nil {
			return nil, err
		}
		if res.trace, err = session.EndTrace(); err != nil {
			return nil, err
		}
		note("the trace is in %s", res.trace)
	}
	if r.outFile != "" {
		if err := res.save(ctx); err != nil {
			return nil, err
		}
	}
	return res, nil
}

func (r *run) inTime(ctx context.Context, session *engine.Session, request *engine.Request) ([]tensor.Tensor, error) {
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	progress.show("Running")
	return session.Run(ctx, request)
}

type results struct {
	venue
	names       []string
	values      []tensor.Tensor
	file, trace string // empty if there is none
}

func (r results) save(ctx context.Context) error {
	err := engine.ReplaceWatched(r.file, watchWriting(ctx, r.file), func(w io.Writer) error {
		if hasExtension(r.file, ".npy") {
			return npy.Write(w, &r.values[0])
		}
		return npy.WriteArchive(w, r.names, r.values)
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = engine.Errorf(engine.FileError, "%w", failed.Err)
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", r.file, err)
	}
	return nil
}

func (r results) String() string {
	if r.file != "" {
		return ""
	}
	return summarize(r.names, r.values)
}

func (r results) MarshalJSON() ([]byte, error) {
	type output struct {
		form
		contents
	}
	outputs := make([]output, len(r.values))
	for i := range outputs {
		if outputs[i].form = formOf(r.names[i], &r.values[i]); r.file == "" {
			outputs[i].contents = contentsOf(&r.values[i])
		}
	}
	return json.Marshal(struct {
		venue
		Outputs []output `json:"outputs"`
		File    string   `json:"file,omitempty"`
		Trace   string   `json:"trace,omitempty"`
	}{r.venue, outputs, r.file, r.trace})
}

func portNames(ports []graph.Port) []string {
	return each(ports, func(p graph.Port) string { return p.Name })
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
