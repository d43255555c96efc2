package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/internal/engine"
)

func verifyCommand() (*cobra.Command, action) {
	var t trial
	command := &cobra.Command{
		Use:   "verify",
		Short: "Compare the optimized run with a plain one, and name the first node that differs or yields NaN",
		Long: `Run a model as usual, and once more with no optimization and on the plain kernels. If their outputs
differ by more than rounding explains, or have NaN, name the node that is the cause, and exit with 1.`,
		Example: `  plait verify model.onnx
  plait verify encoder.onnx input_ids=ids.npy attention_mask=mask.npy
  plait verify model.onnx image.npy --device cuda,cpu --precision float32`,
	}
	return command, t.complete(command, t.verify)
}

func (t *trial) verify(ctx context.Context) (report, error) {
	progress.show("Comparing with a plain run")
	if err := t.session.CheckSums(); err != nil {
		return nil, err
	}
	verdict, err := t.session.Verify(ctx, t.request)
	if err != nil {
		return nil, t.advise(err)
	}
	v := verification{setting: t.setting, Outputs: []comparison{}}
	for i, d := range verdict.Outputs {
		v.Outputs = append(v.Outputs, comparison{name(t.session.Outputs()[i].Name), !d.Exceeds(), double(d.Error), double(d.Tolerance)})
	}
	// A run that fails has no outputs, and no precision explains that.
	if verdict.Fault != nil && !verdict.OwnNaN && len(verdict.Outputs) > 0 && t.session.Rounds() {
		if verdict, err = t.withoutRounding(ctx, verdict); err != nil {
			return nil, err
		}
	}
	v.Passed, v.Excuse = verdict.Fault == nil, verdict.Excuse
	switch {
	case v.Passed:
		return v, nil
	case verdict.OwnNaN:
		return v, cause{t.advise(verdict.Fault), "nan"}
	}
	return v, cause{verdict.Fault, "differs"}
}

// withoutRounding settles a fault of a GPU that rounds the factors of its products. No tolerance
// could: a sum that cancels magnifies that rounding without bound, and float16 overflows.
func (t *trial) withoutRounding(ctx context.Context, rounded engine.Verdict) (engine.Verdict, error) {
	t.session.Close()
	strict := t.model
	strict.options.Device, strict.options.Precision = t.setting.Device, "float32"
	session, err := strict.open(t.path)
	if err != nil {
		return rounded, err
	}
	defer session.Close()
	progress.show("Comparing again, in float32")
	verdict, err := session.Verify(ctx, t.request)
	if err == nil && verdict.Fault == nil {
		verdict.Excuse = fmt.Sprintf("of the GPU's precision, without which (--precision float32) there is no fault: %v", rounded.Fault)
	}
	return verdict, err
}

type verification struct {
	setting
	Outputs []comparison `json:"outputs"`
	Passed  bool         `json:"passed"`
	Excuse  string       `json:"excuse,omitempty"`
}

type comparison struct {
	Name      name   `json:"name"`
	Agrees    bool   `json:"agrees"`
	Error     double `json:"error"`
	Tolerance double `json:"tolerance"`
}

func (v verification) String() string {
	var text strings.Builder
	text.WriteString(v.setting.String())
	if len(v.Outputs) > 0 {
		text.WriteString("Outputs\n")
	}
	for _, c := range v.Outputs {
		result := "differs"
		if c.Agrees {
			result = "agrees"
		}
		fmt.Fprintf(&text, "  %s\t%s\terror %.3g\ttolerance %.3g\n", c.Name, result, c.Error, c.Tolerance)
	}
	switch {
	case !v.Passed:
	case v.Excuse != "":
		fmt.Fprintf(&text, "\nNo node differs on the same inputs. Outputs do, because %s.\n", display(v.Excuse))
	default:
		text.WriteString("\nThe optimized run agrees with the plain one.\n")
	}
	return text.String()
}
