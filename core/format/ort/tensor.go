package ort

import (
	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/ort/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func (r *reader) addConstant(def *graph.Def, initializer *fbs.Tensor) error {
	name, t, err := r.tensor(initializer)
	if err != nil {
		return err
	}
	return define.Constant(def, name, t)
}

func (r *reader) addSparse(def *graph.Def, initializer *fbs.SparseTensor) (err error) {
	s := define.Sparse{Shape: r.shape(initializer.ShapeLength(), initializer.Shape)}
	if s.Name, s.Values, err = r.tensor(initializer.Values(nil)); err != nil {
		return err
	}
	if _, s.Indices, err = r.tensor(initializer.Indices(nil)); err != nil {
		return err
	}
	t, err := r.room.Dense(s)
	if err != nil {
		return err
	}
	return define.Constant(def, s.Name, t)
}

// tensor returns nil for an absent one.
func (r *reader) tensor(encoded *fbs.Tensor) (name string, t *tensor.Tensor, err error) {
	if encoded == nil {
		return "", nil, nil
	}
	name = r.Text(encoded.Name())
	t, err = define.Tensor(name, int64(encoded.Element()), r.shape(encoded.ShapeLength(), encoded.Shape), define.Content{
		Bytes: func(int) ([]byte, error) {
			// The data is not copied here, but whoever packs it will pay for each mention.
			r.Spend(encoded.DataLength())
			return encoded.DataBytes(), nil
		},
		Strings: func() []string { return r.Texts(encoded.TextsLength(), encoded.Texts) },
	})
	return name, t, err
}

func (r *reader) shape(rank int, at func(int) int64) tensor.Shape {
	shape := tensor.Shape{}
	for _, size := range flat.Numbers(&r.Budget, rank, at) {
		shape = append(shape, int(size))
	}
	return shape
}
