package graph

import (
	"errors"
	"fmt"
)

// Unsupportedf returns the error for a model that may be valid, but needs something that Plait
// lacks. It matches errors.ErrUnsupported.
func Unsupportedf(format string, args ...any) error {
	return unsupported(fmt.Sprintf(format, args...))
}

type unsupported string

func (u unsupported) Error() string        { return string(u) }
func (u unsupported) Is(target error) bool { return target == errors.ErrUnsupported }
