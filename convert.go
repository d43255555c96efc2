package plait

import "github.com/plait-runtime/plait/internal/engine"

// Convert writes a model file as a .plait file, which behaves as its source does. If prepared is set,
// it also holds what Open computes on this processor with these options, and so opens at once.
//
// The destination, which may be the source, is replaced in one step, and only on success.
func Convert(source, destination string, prepared bool, options ...Option) error {
	_, err := engine.Convert(source, destination, prepared, combine(options))
	return err
}

// SplitOptions says how Split cuts a model.
type SplitOptions struct {
	Stages int
	// Balance is what the parts share evenly: "cost", which is the default, or "weights".
	Balance string
	// Sizes gives free sizes of the inputs to balance for. It does not restrict the parts.
	Sizes map[string]int
	// Prepared is as for Convert.
	Prepared bool
}

// Split cuts a model file into .plait files in a folder, and returns their paths in the order that they
// run. Each input of a part is an input of the model, or the output of that name of an earlier part.
//
// The folder is made if need be. All the parts are written, or none.
func Split(source, folder string, how SplitOptions, options ...Option) (paths []string, err error) {
	parts, err := engine.Split(source, folder, engine.SplitOptions(how), combine(options))
	for _, part := range parts {
		paths = append(paths, part.Path)
	}
	return paths, err
}
