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
