// Plait describes and runs neural-network models. docs/cli.md is its manual.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	_ "github.com/plait-runtime/plait/cuda" // for the device of that name
	"github.com/plait-runtime/plait/internal/engine"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	understood := false // whether the command line was, so that a failure is not one of usage
	root := &cobra.Command{
		Use:   "plait",
		Short: "Describe, run and convert .onnx, .ort, .tflite, .circle and .plait models",
		Example: `  plait info model.onnx
  plait run model.onnx image.npy -o results.npz`,
		Version:           engine.Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRun:  func(*cobra.Command, []string) { understood = true },
	}
	root.AddCommand(infoCommand(), planCommand(), runCommand(), benchCommand(), profileCommand(), verifyCommand(), convertCommand())

	var command *cobra.Command
	err := engine.Guard(func() (err error) {
		command, err = root.ExecuteC()
		return err
	})
	if err == nil {
		return
	}
	note("%v", err)
	if understood {
		os.Exit(exitFailure)
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	os.Exit(exitUsage)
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

func addThreadsFlag(command *cobra.Command, options *engine.Options) {
	command.Flags().Func("threads", "compute with `N` threads (default: one for each processor)", func(n string) error {
		return options.Set("threads", n)
	})
}
