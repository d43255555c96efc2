package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/internal/engine"
)

// optionFlag is a flag that sets the session option of its name, with underscores for the dashes.
type optionFlag struct {
	name, usage string
	complete    cobra.CompletionFunc
	parse       func(text string) (string, error) // if the flag takes more than the option does
}

var (
	threadsFlag = optionFlag{
		name: "threads", complete: cobra.NoFileCompletions,
		usage: "compute with `N` threads (default: one for each processor)",
	}
	weightsDirFlag = optionFlag{
		name: "weights-dir", complete: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		usage: "find external weights in this `FOLDER` (default: the model's)",
	}
	deviceFlag = optionFlag{
		name: "device", complete: oneOf("cpu", "cuda", "cuda,cpu"),
		usage: "use this `DEVICE`: cpu (default), cuda, cuda:1, or the first that works of a list such as cuda,cpu",
	}

	// sessionFlags is those of every command that plans or runs a model.
	sessionFlags = []optionFlag{threadsFlag, weightsDirFlag, deviceFlag, {
		name: "precision", complete: oneOf("tf32", "float32", "float16"),
		usage: "let a GPU round the factors of products to this `TYPE`: tf32 (default), float32 or float16",
	}, {
		name: "execution", complete: oneOf("auto", "serial", "parallel"),
		usage: "run branches in this `MODE`: auto (default), serial or parallel",
	}, {
		name: "memory-limit", complete: cobra.NoFileCompletions, parse: parseBytes,
		usage: "keep working memory on each device within this `SIZE`, such as 512MiB (default: no limit)",
	}}
)

func addOptionFlags(command *cobra.Command, options *engine.Options, flags ...optionFlag) {
	for _, f := range flags {
		command.Flags().Func(f.name, f.usage, func(text string) (err error) {
			if f.parse != nil {
				if text, err = f.parse(text); err != nil {
					return err
				}
			}
			return options.Set(strings.ReplaceAll(f.name, "-", "_"), text)
		})
		cobra.CheckErr(command.RegisterFlagCompletionFunc(f.name, f.complete))
	}
}

func parseBytes(text string) (string, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || strings.Contains(text, ",") { // It would read 1,5GB as 15GB.
		return "", errors.New("expected bytes, or a size such as 512MiB or 1.5GB")
	}
	return strconv.FormatUint(bytes, 10), nil
}

func oneOf(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

var modelExtensions = []string{"onnx", "ort", "tflite", "circle", "plait"}

// completeModel offers a model as the first argument, and files with these extensions after it.
func completeModel(later ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		switch {
		case len(args) == 0:
			return modelExtensions, cobra.ShellCompDirectiveFilterFileExt
		case len(later) == 0:
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return later, cobra.ShellCompDirectiveFilterFileExt
	}
}

// modelFlags is how a command opens its model.
type modelFlags struct {
	options engine.Options
	entry   *string // nil for the main graph
}

func (m *modelFlags) addTo(command *cobra.Command, flags ...optionFlag) {
	command.Flags().Func("entry", "use the entry (LiteRT's signature) of this `NAME`, in place of the main graph", func(name string) error {
		m.entry = &name
		return nil
	})
	addOptionFlags(command, &m.options, flags...)
}

func (m *modelFlags) open(path string) (*engine.Session, error) {
	progress.show("Opening " + baseName(path))
	session, err := engine.Open(path, m.options)
	if err != nil {
		return nil, err
	}
	if why := session.Fallback(); why != nil {
		note("using %s, because Plait %v", engine.NameOf(session.Device()), why)
	}
	if m.entry == nil {
		return session, nil
	}
	defer session.Close()
	return session.Entry(*m.entry)
}

// venue is where a session runs, as the reports on it have that.
type venue struct {
	Device   string `json:"device"`
	Fallback string `json:"fallback,omitempty"`
	Threads  int    `json:"threads"`
}

func venueOf(session *engine.Session) venue {
	return venue{engine.NameOf(session.Device()), messageOf(session.Fallback()), session.Threads()}
}

func messageOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
