package ops

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sort"
	"strconv"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(findKeys) }

const keyTypes = Floats | Int64s | Strings

// findKeys gives the place of each element of X among ascending keys, of which NaN is the least.
// For one that is not there it gives the number of keys, or fails if it is `required` to be there.
var findKeys = Op{
	Name: "plait.Find", Since: 1, Inputs: []Input{{Name: "X", Types: keyTypes}, {Name: "keys", Types: keyTypes}},
	Build: func(n *Node) Operator {
		required := n.Bool("required", false)
		if n.Inputs[0] != n.Inputs[1] {
			n.Failf("its input is %v, and its keys are %v", n.Inputs[0], n.Inputs[1])
		}
		return Operator{
			Types: []tensor.Type{tensor.Int64}, Shape: sameShape,
			Run: func(c *kernel.Context) error {
				x, keys, places := c.Inputs[0], c.Inputs[1], tensor.Elements[int64](c.Outputs[0])
				find, count := finder(x, keys), keys.Shape.Count()
				inBlocks(c, len(places), 4*bits.Len(uint(count)), func(first, end int) {
					for i := first; i < end; i++ {
						place, found := find(i)
						if !found {
							place = count
						}
						places[i] = int64(place)
					}
				})
				if !required {
					return nil
				}
				if i := slices.Index(places, int64(count)); i >= 0 {
					return fmt.Errorf("%s is none of its %d categories", describeKey(x, i), count)
				}
				return nil
			},
		}
	},
}

// finder returns a search for the i-th element of x among ascending keys of the same type.
func finder(x, keys *tensor.Tensor) func(i int) (place int, found bool) {
	switch x.Type {
	case tensor.String:
		return func(i int) (int, bool) {
			text := tensor.Text(x, i)
			return sort.Find(keys.Shape.Count(), func(k int) int { return bytes.Compare(text, tensor.Text(keys, k)) })
		}
	case tensor.Int64:
		return numberFinder[int64](x, keys)
	}
	return byFloat(x.Type, numberFinder[float32], numberFinder[float64])(x, keys)
}

func numberFinder[T tensor.Number](x, keys *tensor.Tensor) func(i int) (int, bool) {
	wanted, sorted := tensor.Elements[T](x), tensor.Elements[T](keys)
	return func(i int) (int, bool) { return slices.BinarySearch(sorted, wanted[i]) }
}

func describeKey(x *tensor.Tensor, i int) string {
	switch x.Type {
	case tensor.String:
		return strconv.Quote(string(tensor.Text(x, i)))
	case tensor.Int64:
		return fmt.Sprint(tensor.Elements[int64](x)[i])
	}
	var number [1]float64
	tensor.Load(number[:], x, i, 1)
	return fmt.Sprint(number[0])
}

// SortKeys returns a vector's distinct elements as plait.Find takes them, integers as int64, and
// where each of them stood last.
func SortKeys(keys *tensor.Tensor) (sorted *tensor.Tensor, order []int) {
	switch {
	case keys.Type == tensor.String:
		texts, order := lastOfEach(tensor.Strings(keys))
		return tensor.EncodeStrings(tensor.Shape{len(texts)}, texts).Tensor(), order
	case Floats.Has(keys.Type):
		numbers, order := lastOfEach(tensor.Widen[float64](keys))
		return tensor.Narrow(keys.Type, tensor.Shape{len(numbers)}, numbers), order
	}
	numbers, order := lastOfEach(tensor.Widen[int64](keys))
	return tensor.Vector(numbers...), order
}

func lastOfEach[K cmp.Ordered](keys []K) (sorted []K, order []int) {
	order = tensor.Unpermuted(len(keys))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), b-a) })
	order = slices.CompactFunc(order, func(a, b int) bool { return cmp.Compare(keys[a], keys[b]) == 0 })
	for _, i := range order {
		sorted = append(sorted, keys[i])
	}
	return sorted, order
}

// PlacesAmong returns the place of each of some keys in what SortKeys made of them.
func PlacesAmong(keys, sorted *tensor.Tensor) []int64 {
	if Integers.Has(keys.Type) {
		keys = tensor.Vector(tensor.Widen[int64](keys)...)
	}
	find, places := finder(keys, sorted), make([]int64, keys.Shape.Count())
	for i := range places {
		place, _ := find(i)
		places[i] = int64(place)
	}
	return places
}
