package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func verifyCommand() *cobra.Command {
	var t trial
	return t.command(&cobra.Command{
		Use:   "verify",
		Short: "Compare the optimized run with a plain one, and name the first node that differs or yields NaN",
		Long: `Run a model as usual, and once more with no optimization and on the plain kernels. If their outputs
differ by more than rounding explains, or have NaN, name the node that is the cause, and exit with 1.`,
		Example: `  plait verify model.onnx
  plait verify model.onnx input_ids=ids.npy attention_mask=mask.npy`,
	}, t.verify)
}

func (t *trial) verify(command *cobra.Command) error {
	if err := t.session.CheckSums(); err != nil {
		return err
	}
	verdict, err := t.session.Verify(command.Context(), t.request)
	if err != nil {
		return t.advise(err)
	}
	text := &strings.Builder{}
	if len(verdict.Outputs) > 0 {
		text.WriteString("Outputs\n")
	}
	for i, d := range verdict.Outputs {
		result := "agrees"
		if d.Exceeds() {
			result = "differs"
		}
		fmt.Fprintf(text, "  %s\t%s\terror %.3g\ttolerance %.3g\n", display(t.session.Outputs()[i].Name), result, d.Error, d.Tolerance)
	}
	switch {
	case verdict.Fault != nil:
	case verdict.Excuse != "":
		fmt.Fprintf(text, "\nNo node differs on the same inputs. Outputs do, because %s.\n", display(verdict.Excuse))
	default:
		text.WriteString("\nThe optimized run agrees with the plain one.\n")
	}
	if err := printTable(command, text); err != nil {
		return err
	}
	if verdict.OwnNaN {
		return t.advise(verdict.Fault)
	}
	return verdict.Fault
}
