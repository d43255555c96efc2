package ops

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(nonMaxSuppression) }

// Of boxes with equal scores, the first is taken first.
var nonMaxSuppression = Op{
	Name: "NonMaxSuppression", Since: 10, T: Float32s, Form: Counted, AnyRank: true,
	Inputs: []Input{
		{Name: "boxes"}, {Name: "scores"}, {Name: "max_output_boxes_per_class", Types: Int64s, Optional: true},
		{Name: "iou_threshold", Optional: true}, {Name: "score_threshold", Optional: true},
	},
	Build: func(n *Node) Operator {
		centred := n.Bool("center_point_box", false)
		return Operator{Types: []tensor.Type{tensor.Int64}, Shape: suppressionShape, Run: func(c *kernel.Context) error {
			s := suppression{
				centred: centred, limit: int(elementOr(c.Input(2), int64(0))),
				overlap: float32(elementOr(c.Input(3), 0.0)), floor: float32(elementOr(c.Input(4), 0.0)), floored: c.Input(4) != nil,
			}
			return s.run(c)
		}}
	},
}

func suppressionShape(in []*graph.Fact) ([]graph.Shape, error) {
	boxes, scores := shapeOrUnknown(in[0], 3), shapeOrUnknown(in[1], 3)
	if len(scores) != 3 || boxes.Differs(graph.Shape{scores[0], scores[2], graph.Fixed(4)}) {
		return nil, fmt.Errorf("boxes has shape %v and scores %v, expected [batch, boxes, 4] and [batch, classes, boxes]", boxes, scores)
	}
	if exceeds(boxes[1], graph.Fixed(math.MaxInt32)) {
		return nil, fmt.Errorf("there are %v boxes, and the limit is %d", boxes[1], math.MaxInt32)
	}
	return []graph.Shape{{graph.UnknownSize(), graph.Fixed(3)}}, holdOneElement(in[2:], "max_output_boxes_per_class", "iou_threshold", "score_threshold")
}

type suppression struct {
	limit            int     // of boxes for each class
	overlap, floor   float32 // a box goes if it overlaps by more, or scores no more
	centred, floored bool
}

func (s *suppression) run(c *kernel.Context) error {
	if !(s.overlap >= 0 && s.overlap <= 1) {
		return fmt.Errorf("iou_threshold is %v, expected 0 to 1", s.overlap)
	}
	boxes, scores := tensor.Elements[float32](c.Inputs[0]), tensor.Elements[float32](c.Inputs[1])
	classes, count := c.Inputs[1].Shape[1], c.Inputs[1].Shape[2]
	if len(scores) == 0 || s.limit <= 0 {
		_, err := c.Allocate(0, tensor.Int64, tensor.Shape{0, 3})
		return err
	}
	// Each class lists the boxes that it keeps, each as its index plus 1, and then zeros.
	room := min(s.limit, count)
	held := len(scores)/count*room*tensor.Int32.Size() + min(len(scores)/count, c.Run.Pool.Seats())*(8*count+16*room)
	if err := c.Run.Heap.Hold(held); err != nil {
		return err
	}
	defer c.Run.Heap.Drop(held)
	lists := make([]int32, len(scores)/count*room)
	var total atomic.Int64
	inBlocks(c, len(scores)/count, count, func(first, end int) {
		work := sifters.Get().(*sifter)
		defer sifters.Put(work)
		for class := first; class < end; class++ {
			s.rank(work, scores[class*count:][:count])
			total.Add(int64(s.sift(c, work, boxes[class/classes*count*4:], lists[class*room:][:room])))
		}
	})
	output, err := c.Allocate(0, tensor.Int64, tensor.Shape{int(total.Load()), 3})
	if err != nil {
		return err
	}
	rows := tensor.Elements[int64](output)[:0]
	for class := range len(lists) / room {
		for i := class * room; i < (class+1)*room && lists[i] != 0; i++ {
			rows = append(rows, int64(class/classes), int64(class%classes), int64(lists[i]-1))
		}
	}
	return nil
}

// sifter is the memory that one class is worked in.
type sifter struct {
	// heap has the boxes that are still to be seen, the greatest at its root. Each is a score in bits
	// that are ordered like it, and then the complement of the index.
	heap []uint64
	kept []box
}

var sifters = sync.Pool{New: func() any { return new(sifter) }}

// rank fills the heap. That takes linear time, and most classes reach their limit long before a
// sort would have paid.
func (s *suppression) rank(work *sifter, scores []float32) {
	heap := slices.Grow(work.heap[:0], len(scores))
	for i, score := range scores {
		if score > s.floor || !s.floored {
			if score == 0 {
				score = 0 // and not -0, which ties with it
			}
			key := math.Float32bits(score)
			key ^= uint32(int32(key)>>31) | 1<<31
			heap = append(heap, uint64(key)<<32|uint64(^uint32(i)))
		}
	}
	for i := len(heap)/2 - 1; i >= 0; i-- {
		sink(heap, i, heap[i])
	}
	work.heap = heap
}

// sink puts a key in the place i of a heap, or as far below as it belongs.
func sink(heap []uint64, i int, key uint64) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] < key {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = key
}

// sift lists the best boxes that overlap no better one that is listed, and returns their number.
func (s *suppression) sift(c *kernel.Context, work *sifter, boxes []float32, list []int32) int {
	heap, kept := work.heap, work.kept[:0]
	for ; len(heap) > 0 && len(kept) < len(list) && (len(heap)%chunk != 0 || !c.Stopped()); heap = heap[:len(heap)-1] {
		c.Spend(1, len(kept))
		index := int(^uint32(heap[0]))
		if last := len(heap) - 1; last > 0 {
			sink(heap[:last], 0, heap[last])
		}
		if b := boxOf([4]float32(boxes[4*index:]), s.centred); !b.overlapsAny(kept, s.overlap) {
			list[len(kept)], kept = int32(index+1), append(kept, b)
		}
	}
	work.kept = kept
	return len(kept)
}

type box struct{ top, left, bottom, right float32 }

// boxOf takes two opposite corners, or else a centre and two sides.
func boxOf(v [4]float32, centred bool) box {
	if centred {
		return box{v[1] - v[3]/2, v[0] - v[2]/2, v[1] + v[3]/2, v[0] + v[2]/2}
	}
	return box{min(v[0], v[2]), min(v[1], v[3]), max(v[0], v[2]), max(v[1], v[3])}
}

func (b box) area() float32 { return float32((b.bottom - b.top) * (b.right - b.left)) }

// overlapsAny reports whether the intersection with one of the others is more than a share of their union.
func (b box) overlapsAny(others []box, share float32) bool {
	for _, o := range others {
		// Most boxes are apart, on a side that no processor can foresee. So the signs are tested at once.
		if (math.Float32bits(o.right-b.left)|math.Float32bits(b.right-o.left)|math.Float32bits(o.bottom-b.top)|math.Float32bits(b.bottom-o.top))>>31 != 0 {
			continue
		}
		height, width := min(b.bottom, o.bottom)-max(b.top, o.top), min(b.right, o.right)-max(b.left, o.left)
		if both := float32(height * width); height > 0 && width > 0 && both/(b.area()+o.area()-both) > share {
			return true
		}
	}
	return false
}
