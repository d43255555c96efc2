package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/internal/engine"
)

// trial is what bench, profile and verify share: a model, and inputs that are given or invented.
type trial struct {
	options engine.Options
	entry   entryFlag
	sizes   sizeFlags

	session  *engine.Session
	opening  time.Duration
	request  *engine.Request
	invented int // how many of its inputs
}

const inputsHelp = `

Files go to inputs as for the run command. The other inputs are invented, from their names, types
and shapes, and are the same every time.`

// command completes a command that opens a model, prints its inputs, and then does its own part.
func (t *trial) command(command *cobra.Command, do func(command *cobra.Command) error) *cobra.Command {
	command.Use += " MODEL [[NAME=]FILE]..."
	command.Long += inputsHelp
	command.Args = modelAndFiles
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		start := time.Now()
		if t.session, err = t.entry.open(args[0], t.options); err != nil {
			return err
		}
		t.opening = time.Since(start)
		defer t.session.Close()
		table, err := t.gather(args[1:])
		if err != nil {
			return err
		}
		if err := printTable(command, table); err != nil {
			return err
		}
		return do(command)
	}
	t.sizes.addTo(command)
	t.entry.addTo(command)
	addThreadsFlag(command, &t.options)
	return command
}

// gather makes the request, and returns a table of its inputs.
func (t *trial) gather(files []string) (table *strings.Builder, err error) {
	given, inputs := newFeeds(t.session), t.session.Inputs()
	if t.request, err = given.read(files); err != nil {
		return nil, err
	}
	s, err := t.sizes.sizing(inputs)
	if err != nil {
		return nil, err
	}
	var origins []string
	for i, name := range t.request.InputNames {
		origins = append(origins, display(fmt.Sprint(given.arrays[i])))
		if input := slices.Index(given.required, name); input >= 0 {
			if err := t.sizes.suit(inputs[input], t.request.Inputs[i].Shape); err != nil {
				return nil, err
			}
			s.set(input, t.request.Inputs[i].Shape)
		}
	}
	inventor, err := newInventor(s)
	if err != nil {
		return nil, err
	}
	for i, port := range inputs {
		if slices.Contains(t.request.InputNames, port.Name) {
			continue
		}
		value, what, err := inventor.invent(i)
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", port.Name, err)
		}
		t.request.InputNames, t.request.Inputs = append(t.request.InputNames, port.Name), append(t.request.Inputs, value)
		origins, t.invented = append(origins, "invented: "+what), t.invented+1
	}

	table = &strings.Builder{}
	table.WriteString("Inputs\n")
	for i, value := range t.request.Inputs {
		fmt.Fprintf(table, "  %s\t%v\t%v\t%s\n", display(t.request.InputNames[i]), value.Type, value.Shape, origins[i])
	}
	table.WriteString("\n")
	return table, nil
}

// advise adds to a failure that invented inputs may have caused.
func (t *trial) advise(err error) error {
	if err == nil || t.invented == 0 {
		return err
	}
	return fmt.Errorf("%w\nInvented inputs may not suit the model: give real ones as NAME=FILE, or sizes with --size or --shape", err)
}

// Without --runs, a measurement takes measuringTime, within these numbers of runs.
const (
	measuringTime       = 2 * time.Second
	leastRuns, mostRuns = 5, 100_000
)

// runsFlag is how many runs to measure, or 0 to go by time.
type runsFlag int

func (r *runsFlag) addTo(command *cobra.Command) {
	command.Flags().Func("runs", "measure `N` runs (default: those of 2 seconds, and at least 5)", func(text string) error {
		n, err := strconv.Atoi(text)
		if *r = runsFlag(n); err != nil || n < 1 {
			return errors.New("expected a whole number above 0")
		}
		return nil
	})
}

// wantsMore reports whether to go on, after so many runs since a start.
func (r runsFlag) wantsMore(runs int, start time.Time) bool {
	if r > 0 {
		return runs < int(r)
	}
	return runs < leastRuns || runs < mostRuns && time.Since(start) < measuringTime
}
