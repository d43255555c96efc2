package graph

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Attrs holds a node's attributes. Each is an int64, a float32, a string, a slice of one of these,
// a *tensor.Tensor, a tensor.Type, a *Def, Opaque, or in a Function a Reference; a back end's private
// operators may have others. The map is shared between graphs, and so never changed.
type Attrs map[string]any

// Opaque stands for an attribute of a kind that no operator reads, and names that kind.
type Opaque string

// CellLimitAttr is an attribute of our own, which gives an LSTM the limit that LiteRT's has on the size
// of its cell. It is in .plait files, so its name and its meaning never change.
const CellLimitAttr = "plait.cell_limit"

// With returns a copy with one attribute set.
func (a Attrs) With(name string, value any) Attrs {
	changed := Attrs{}
	maps.Copy(changed, a)
	changed[name] = value
	return changed
}

// Without returns a copy that lacks the named attributes.
func (a Attrs) Without(names ...string) Attrs {
	changed := maps.Clone(a)
	for _, name := range names {
		delete(changed, name)
	}
	return changed
}

// graphs returns the attributes that are graphs, in the order of their names.
func (a Attrs) graphs() []*Def {
	var names []string
	for name, value := range a {
		if _, ok := value.(*Def); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	graphs := make([]*Def, len(names))
	for i, name := range names {
		graphs[i] = a[name].(*Def)
	}
	return graphs
}

// Reader returns a reader of the attributes.
func (a Attrs) Reader() *AttrReader { return &AttrReader{attrs: a} }

// AttrReader reads attributes with defaults, and keeps the first failure for Done.
type AttrReader struct {
	attrs Attrs
	read  []string
	err   error
}

// Has reports whether an attribute is present, without reading it.
func (r *AttrReader) Has(name string) bool { return r.attrs[name] != nil }

// Int reads an integer.
func (r *AttrReader) Int(name string, fallback int) int {
	return int(ReadAttr(r, name, "an integer", int64(fallback)))
}

// Bool reads an integer as a flag.
func (r *AttrReader) Bool(name string, fallback bool) bool {
	if !r.Has(name) {
		return fallback
	}
	return r.Int(name, 0) != 0
}

// Float reads a float.
func (r *AttrReader) Float(name string, fallback float32) float32 {
	return ReadAttr(r, name, "a float", fallback)
}

// Text reads a string.
func (r *AttrReader) Text(name, fallback string) string {
	return ReadAttr(r, name, "a string", fallback)
}

// Texts reads a list of strings.
func (r *AttrReader) Texts(name string) []string {
	return ReadAttr[[]string](r, name, "a list of strings", nil)
}

// Choice reads a string that must be one of the choices. The first is the default.
func (r *AttrReader) Choice(name string, choices ...string) string {
	choice := r.Text(name, choices[0])
	if !slices.Contains(choices, choice) {
		r.Fail(Unsupportedf("attribute %q is %q, expected one of %v", name, choice, tensor.List(choices)))
		return choices[0]
	}
	return choice
}

// Ints reads a list of integers, which is nil only if the attribute is absent.
func (r *AttrReader) Ints(name string) []int {
	if !r.Has(name) {
		return nil
	}
	wide := ReadAttr[[]int64](r, name, "a list of integers", nil)
	ints := make([]int, len(wide))
	for i, n := range wide {
		ints[i] = int(n)
	}
	return ints
}

// Floats reads a list of floats.
func (r *AttrReader) Floats(name string) []float32 {
	return ReadAttr[[]float32](r, name, "a list of floats", nil)
}

// Tensor reads a tensor, or nil.
func (r *AttrReader) Tensor(name string) *tensor.Tensor {
	return ReadAttr[*tensor.Tensor](r, name, "a tensor", nil)
}

// Graph reads a graph, or nil.
func (r *AttrReader) Graph(name string) *Def { return ReadAttr[*Def](r, name, "a graph", nil) }

// All reads every attribute. The caller must not change them.
func (r *AttrReader) All() Attrs {
	r.read = slices.AppendSeq(r.read, maps.Keys(r.attrs))
	return r.attrs
}

// Require fails unless the attributes are present.
func (r *AttrReader) Require(names ...string) {
	for _, name := range names {
		if !r.Has(name) {
			r.Fail(fmt.Errorf("attribute %q is missing", name))
		}
	}
}

// Ignore accepts attributes that have no bearing on the result.
func (r *AttrReader) Ignore(names ...string) { r.read = append(r.read, names...) }

// Fail records a failure, unless there was one before.
func (r *AttrReader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Err returns the first failure so far.
func (r *AttrReader) Err() error { return r.err }

// Done returns the first failure. An attribute that nothing read is one: it may change the result.
func (r *AttrReader) Done() error {
	var unread []string
	for name := range r.attrs {
		if !slices.Contains(r.read, name) {
			unread = append(unread, name)
		}
	}
	if unread != nil {
		r.Fail(Unsupportedf("attribute %q is not supported", slices.Min(unread)))
	}
	return r.err
}

// ReadAttr reads an attribute of any Go type, which kind describes for the message.
func ReadAttr[T any](r *AttrReader, name, kind string, fallback T) T {
	if !r.Has(name) {
		return fallback
	}
	r.Ignore(name)
	value, ok := r.attrs[name].(T)
	if !ok {
		r.Fail(fmt.Errorf("attribute %q must be %s", name, kind))
		return fallback
	}
	return value
}
