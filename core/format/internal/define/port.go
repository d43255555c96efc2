package define

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// MaxContainers is how far a reader follows containers into each other, which is further than any
// type that is Supported.
const MaxContainers = 8

// Unread stands for what lies further in, so that the whole is refused for its containers.
const Unread = tensor.Float32

// Contain makes a port that declares an item declare its container. Where the item has no type,
// nor has the container.
func Contain(p *graph.Port, container func(item tensor.Type) tensor.Type) {
	if p.Type != 0 {
		p.Type = container(p.Type)
	}
}

// MapFrom returns the container, for Contain, that is a map with keys of that element type.
func MapFrom(key int64) func(tensor.Type) tensor.Type {
	return func(value tensor.Type) tensor.Type { return tensor.MapOf(tensor.Numbered(key), value) }
}

// Axis returns the axis of a declared size. Some exporters write a free one as a negative number.
func Axis(size int64) graph.Axis {
	if size < 0 {
		return graph.Axis{Size: graph.Free}
	}
	return graph.Axis{Size: int(size)}
}
