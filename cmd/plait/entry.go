package main

import (
	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/internal/engine"
)

// entryFlag is the entry of a model that a command works on.
type entryFlag struct{ name *string } // nil for the main graph

func (e *entryFlag) addTo(command *cobra.Command) {
	command.Flags().Func("entry", "use the entry (LiteRT's signature) of this `NAME`, in place of the main graph", func(name string) error {
		e.name = &name
		return nil
	})
}

func (e *entryFlag) open(path string, options engine.Options) (*engine.Session, error) {
	session, err := engine.Open(path, options)
	if err != nil || e.name == nil {
		return session, err
	}
	defer session.Close()
	return session.Entry(*e.name)
}
