// Plait describes and runs neural-network models. docs/cli.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	_ "github.com/plait-runtime/plait/cuda" // for the device of that name
	"github.com/plait-runtime/plait/internal/engine"
)

// commands is in the order of the help. One that is listed here gets --json, progress, Ctrl-C and
// the exit statuses with no code of its own.
var commands = []func() (*cobra.Command, action){
	runCommand, infoCommand, planCommand, benchCommand, profileCommand, verifyCommand, convertCommand, splitCommand, doctorCommand,
}

// action is what a command does with its arguments. It prints nothing but notes, and may give what
// it has of a report beside a failure.
type action func(ctx context.Context, args []string) (report, error)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	var asJSON bool
	root := &cobra.Command{
		Use:   "plait",
		Short: "Describe, run, measure, convert and split .onnx, .ort, .tflite, .circle and .plait models",
		Long: `Describe, run, measure, convert and split .onnx, .ort, .tflite, .circle and .plait models.

The exit status is 0 for success, 1 for a failure, 2 for a mistake of usage, and 130 after Ctrl-C.`,
		Example: `  plait info model.onnx
  plait run model.onnx image.npy -o results.npz
  plait bench model.onnx --device cuda,cpu --json`,
		Version:       engine.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Cobra only reads the command line, so each of its errors is one of usage.
	var chosen func(ctx context.Context) (report, error)
	cobra.EnableCommandSorting = false
	for _, define := range commands {
		command, do := define()
		command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, for a failure too")
		command.Run = func(_ *cobra.Command, args []string) {
			chosen = func(ctx context.Context) (report, error) { return do(ctx, args) }
		}
		root.AddCommand(command)
	}

	if command, err := root.ExecuteC(); err != nil {
		err = cause{err, "usage"}
		// Reading may have stopped short of the flag.
		conclude(render(nil, err, asJSON || slices.Contains(os.Args, "--json")))
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		os.Exit(exitUsage)
	}
	if chosen != nil && !conclude(perform(chosen, asJSON)) {
		os.Exit(exitFailure)
	}
}

// conclude prints what a command leaves, and reports whether all went well.
func conclude(output []byte, err error) bool {
	progress.end()
	if len(output) > 0 {
		_, unwritten := os.Stdout.Write(output)
		err = errors.Join(err, unwritten)
	}
	if err != nil {
		note("%v", err)
	}
	return err == nil
}

func oneModel(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("expected one MODEL, got %d arguments", len(args))
	}
	return nil
}

func modelAndFiles(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("expected a MODEL")
	}
	return nil
}
