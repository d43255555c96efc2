package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/internal/engine"
)

// trial is what bench, profile and verify share: a model, and inputs that are given or invented.
type trial struct {
	model modelFlags
	sizes sizeFlags

	path     string
	session  *engine.Session
	opening  time.Duration
	request  *engine.Request
	setting  setting
	invented int // how many of the inputs
}

// setting is how the report of each trial begins.
type setting struct {
	venue
	Inputs []fed `json:"inputs"`
}

// fed is an input, and where it came from.
type fed struct {
	form
	Origin name `json:"origin"`
}

func (s setting) String() string {
	var text strings.Builder
	text.WriteString("Inputs\n")
	for _, input := range s.Inputs {
		fmt.Fprintf(&text, "  %s\t%s\n", input.columns(), input.Origin)
	}
	return text.String() + "\n"
}

const inputsHelp = `

Files go to inputs as for the run command. The other inputs are invented, from their names, types
and shapes, and are the same every time.`

// complete gives a command the arguments and flags of a trial, and returns its action: to open the
// model, to gather its inputs, and then to do its own part.
func (t *trial) complete(command *cobra.Command, do func(ctx context.Context) (report, error)) action {
	command.Use += " MODEL [[NAME=]FILE]..."
	command.Long += inputsHelp
	command.Args, command.ValidArgsFunction = modelAndFiles, completeModel("npy", "npz")
	t.sizes.addTo(command)
	t.model.addTo(command, sessionFlags...)
	return func(ctx context.Context, args []string) (r report, err error) {
		start := time.Now()
		if t.session, err = t.model.open(args[0]); err != nil {
			return nil, err
		}
		t.path, t.opening = args[0], time.Since(start)
		defer t.session.Close()
		if err := t.gather(args[1:]); err != nil {
			return nil, err
		}
		progress.show("Running")
		if r, err = do(ctx); r == nil {
			r = t.setting
		}
		return r, err
	}
}

// gather makes the request and the setting.
func (t *trial) gather(files []string) (err error) {
	given, inputs := newFeeds(t.session), t.session.Inputs()
	if t.request, err = given.read(files); err != nil {
		return err
	}
	s, err := t.sizes.sizing(inputs)
	if err != nil {
		return err
	}
	var origins []string
	for i, name := range t.request.InputNames {
		origins = append(origins, fmt.Sprint(given.arrays[i]))
		if input := slices.Index(given.required, name); input >= 0 {
			if err := t.sizes.suit(inputs[input], t.request.Inputs[i].Shape); err != nil {
				return err
			}
			s.set(input, t.request.Inputs[i].Shape)
		}
	}
	inventor, err := newInventor(s)
	if err != nil {
		return err
	}
	for i, port := range inputs {
		if slices.Contains(t.request.InputNames, port.Name) {
			continue
		}
		value, what, err := inventor.invent(i)
		if err != nil {
			return fmt.Errorf("input %q: %w", port.Name, err)
		}
		t.request.InputNames, t.request.Inputs = append(t.request.InputNames, port.Name), append(t.request.Inputs, value)
		origins, t.invented = append(origins, "invented: "+what), t.invented+1
	}

	t.setting = setting{venueOf(t.session), make([]fed, len(origins))}
	for i, origin := range origins {
		t.setting.Inputs[i] = fed{formOf(t.request.InputNames[i], t.request.Inputs[i]), name(origin)}
	}
	return nil
}

// advise adds to a failure that invented inputs may have caused.
func (t *trial) advise(err error) error {
	if err == nil || t.invented == 0 {
		return err
	}
	return fmt.Errorf("%w\nInvented inputs may not suit the model: give real ones as NAME=FILE, or sizes with --size or --shape", err)
}
