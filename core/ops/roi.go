package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(roiAlign, maxRoiPool) }

// A region of interest is x1, y1, x2, y2, and is pooled into a grid of bins.

// These bound the tables of a RoiAlign.
const (
	maxBins          = 1 << 12
	maxSamplingRatio = 1 << 8
)

var roiAlign = Op{
	Name: "RoiAlign", Since: 10, T: Floats, Inputs: []Input{{Name: "X"}, {Name: "rois"}, {Name: "batch_indices", Types: Int64s}},
	Build: func(n *Node) Operator {
		r := roiAttrs{
			height: readPositive(n, "output_height", 1), width: readPositive(n, "output_width", 1), scale: n.Float("spatial_scale", 1),
			ratio: n.Int("sampling_ratio", 0), takesMax: n.Choice("mode", "avg", "max") == "max",
			halfPixel: n.Version >= 16 && n.Choice("coordinate_transformation_mode", "half_pixel", "output_half_pixel") == "half_pixel",
		}
		if max(r.height, r.width) > maxBins || r.ratio > maxSamplingRatio {
			n.Fail(graph.Unsupportedf("it has %d by %d bins and a sampling_ratio of %d, and the limits are %d and %d",
				r.height, r.width, r.ratio, maxBins, maxSamplingRatio))
		}
		return Operator{Shape: r.shape(4), Run: byFloat(n.T, runRoiAlign[float32], runRoiAlign[float64])(r)}
	},
}

type roiAttrs struct {
	height, width       int // in bins
	scale               float32
	ratio               int // the samples along a bin, or else one for each element that it covers
	takesMax, halfPixel bool
}

// shape is the rule for regions of the given number of columns.
func (r roiAttrs) shape(columns int) ShapeRule {
	return func(in []*graph.Fact) ([]graph.Shape, error) {
		x, rois := in[0].Shape, in[1].Shape
		if len(x) != 4 || len(rois) != 2 || rois[1].Differs(graph.Fixed(columns)) {
			return nil, fmt.Errorf("the input has shape %v and rois %v, expected [N, C, H, W] and [regions, %d]", x, rois, columns)
		}
		if items := optional(in, 2); items != nil && items.Shape.Differs(rois[:1]) {
			return nil, fmt.Errorf("batch_indices has shape %v, expected %v", items.Shape, rois[:1])
		}
		return one(graph.Shape{rois[0], x[1], graph.Fixed(r.height), graph.Fixed(r.width)})
	}
}

// checkItems fails unless the index that begins each row of a list names an item of the batch.
func checkItems[N tensor.Number](list []N, columns, batch int) error {
	for i := 0; i < len(list); i += columns {
		if item := float64(list[i]); !(item >= 0 && item < float64(batch)) {
			return fmt.Errorf("region %d has batch index %v, expected 0 to %d", i/columns, list[i], batch-1)
		}
	}
	return nil
}

func runRoiAlign[T tensor.Float](r roiAttrs) Run {
	return func(c *kernel.Context) error {
		shape, rois, items := c.Inputs[0].Shape, tensor.Elements[T](c.Inputs[1]), tensor.Elements[int64](c.Inputs[2])
		if err := checkItems(items, 1, shape[0]); err != nil {
			return err
		}
		channels, width, area, bins := shape[1], shape[3], shape[2:].Count(), r.height*r.width
		if area == 0 {
			clear(c.Outputs[0].Data)
			return nil
		}
		inBlocks(c, len(items), 16*channels*bins, func(first, end int) {
			rows, columns := make([]roiBin, r.height), make([]roiBin, r.width)
			for region := first; region < end; region++ {
				sampleBins(rows, r, rois[4*region+1], rois[4*region+3], shape[2])
				sampleBins(columns, r, rois[4*region], rois[4*region+2], width)
				for channel := range channels {
					x := tensor.Elements[T](c.Inputs[0])[(int(items[region])*channels+channel)*area:][:area]
					y := tensor.Elements[T](c.Outputs[0])[(region*channels+channel)*bins:][:bins]
					for i := range rows {
						if r.takesMax {
							greatestShares(y[i*r.width:], x, width, &rows[i], columns)
						} else {
							sumShares(y[i*r.width:], x, width, &rows[i], columns)
						}
					}
				}
			}
		})
		return nil
	}
}

// roiBin is the samples of a bin along one axis.
type roiBin struct {
	shares  []share
	outside bool // some lie beyond the input, and count as 0
}

// sampleBins places the samples in the type of the region, since rounding decides how many there are.
func sampleBins[T tensor.Float](bins []roiBin, r roiAttrs, from, to T, size int) {
	from, to = T(from*T(r.scale)), T(to*T(r.scale)) //nolint:unconvert // It rounds, where a fused multiply-add would not.
	extent := max(to-from, 1)
	if r.halfPixel {
		from, to = from-0.5, to-0.5
		extent = to - from
	}
	pitch := extent / T(len(bins))
	count := float64(r.ratio)
	if r.ratio <= 0 {
		count = math.Ceil(float64(pitch))
	}
	for i := range bins {
		start, bin := from+T(i)*pitch, roiBin{shares: bins[i].shares[:0]}
		first, end := 0.0, count
		if r.ratio <= 0 && count > 1 { // However large the region, few samples are near the input.
			step := float64(pitch) / count
			first = max(0, math.Floor((-2-float64(start))/step))
			end = min(count, first+2*float64(size+4))
			bin.outside = first > 0 || end < count
		}
		for j := 0.0; j < end-first; j++ {
			at := float64(start + T(first+j+0.5)*pitch/T(count))
			if !(at >= -1 && at <= float64(size)) {
				bin.outside = true
				continue
			}
			at = min(max(at, 0), float64(size-1))
			below, above, weight := int(at), min(int(at)+1, size-1), at-math.Floor(at)
			if r.takesMax {
				bin.shares = append(bin.shares, share{below, 1 - weight}, share{above, weight})
			} else {
				bin.shares = withShare(withShare(bin.shares, below, (1-weight)/count), above, weight/count)
			}
		}
		bins[i] = bin
	}
}

// sumShares writes the means of a row of bins.
func sumShares[T tensor.Float](y, x []T, width int, row *roiBin, columns []roiBin) {
	for j := range columns {
		var sum float64
		for _, down := range row.shares {
			var across float64
			line := x[down.at*width:]
			for _, part := range columns[j].shares {
				across += part.weight * float64(line[part.at])
			}
			sum += down.weight * across
		}
		y[j] = T(sum)
	}
}

// greatestShares writes the maxima of a row of bins. As the standard's cases have it, they are
// taken over the weighted corners of the samples, and not over the samples.
func greatestShares[T tensor.Float](y, x []T, width int, row *roiBin, columns []roiBin) {
	for j, column := range columns {
		most := math.Inf(-1)
		if row.outside || column.outside || len(row.shares) == 0 || len(column.shares) == 0 {
			most = 0
		}
		for _, down := range row.shares {
			for _, part := range column.shares {
				most = max(most, down.weight*part.weight*float64(x[down.at*width+part.at]))
			}
		}
		y[j] = T(most)
	}
}

// A region of a MaxRoiPool begins with its batch index, and includes its last row and column.
var maxRoiPool = Op{
	Name: "MaxRoiPool", Since: 1, T: Floats, Inputs: []Input{{Name: "X"}, {Name: "rois"}},
	Build: func(n *Node) Operator {
		bins := readFigures(n.AttrReader, "pooled_shape", 1)
		if len(bins) != 2 {
			n.Failf(`attribute "pooled_shape" is %s, expected a height and a width`, tensor.List(bins))
			return Operator{}
		}
		r := roiAttrs{height: bins[0], width: bins[1], scale: n.Float("spatial_scale", 1)}
		return Operator{Shape: r.shape(5), Run: byFloat(n.T, runMaxRoiPool[float32], runMaxRoiPool[float64])(r)}
	},
}

// runMaxRoiPool gives 0 for a bin that lies outside the input.
func runMaxRoiPool[T tensor.Float](r roiAttrs) Run {
	cover := func(from, to T, bin, bins, size int) (first, end int) {
		start := math.Round(float64(from * T(r.scale)))
		pitch := T(max(math.Round(float64(to*T(r.scale)))-start+1, 1)) / T(bins)
		low, high := start+math.Floor(float64(T(bin)*pitch)), start+math.Ceil(float64(T(bin+1)*pitch))
		if !(high > 0 && low < float64(size)) {
			return 0, 0
		}
		return int(max(low, 0)), int(min(high, float64(size)))
	}
	return func(c *kernel.Context) error {
		shape, rois, y := c.Inputs[0].Shape, tensor.Elements[T](c.Inputs[1]), tensor.Elements[T](c.Outputs[0])
		if err := checkItems(rois, 5, shape[0]); err != nil {
			return err
		}
		x, channels, height, width, bins := tensor.Elements[T](c.Inputs[0]), shape[1], shape[2], shape[3], r.height*r.width
		inBlocks(c, len(rois)/5*bins, 16*channels, func(first, end int) {
			for i := first; i < end; i++ {
				region, bin := i/bins, i%bins
				roi := rois[5*region:]
				top, bottom := cover(roi[2], roi[4], bin/r.width, r.height, height)
				left, right := cover(roi[1], roi[3], bin%r.width, r.width, width)
				for channel := range channels {
					var most T
					if plane := x[(int(roi[0])*channels+channel)*height*width:]; top < bottom && left < right {
						most = plane[top*width+left]
						for row := top; row < bottom; row++ {
							most = max(most, slices.Max(plane[row*width+left:row*width+right]))
						}
					}
					y[(region*channels+channel)*bins+bin] = most
				}
			}
		})
		return nil
	}
}
