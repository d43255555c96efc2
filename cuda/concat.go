package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// maxParts is how many one launch joins or parts.
const maxParts = 8

type partsArgs struct {
	whole              pointer
	parts              [maxParts]pointer
	ends               [maxParts]int32
	width              divisor
	left, pitch, count int32
	unit, joins        int32
}

var copyParts = entry[partsArgs]{"copy", "copy_parts"}

func init() {
	register("Concat", family{supports: movable, build: buildParts})
	register("Split", family{supports: movable, build: buildParts})
}

// buildParts sees the whole as a matrix whose rows start at the axis, and the parts as bands of its columns.
func buildParts(s site) (*kernel.Kernel, error) {
	axis, size, joins := s.node.Attrs.Reader().Int("axis", 0), s.node.Outputs[0].Type.Size(), s.node.Op == "Concat"
	return s.kernel("copy", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		whole, parts := in[0].Shape, out
		if joins {
			whole, parts = out[0], nil
			for _, part := range in {
				parts = append(parts, part.Shape)
			}
		}
		rows, _, _ := ops.Around(whole, axis)
		launches := bands(rows, parts, size, joins)
		return kernel.Work{Launch: func(c *kernel.Context) error {
			whole, parts := c.Inputs[0], c.Outputs
			if joins {
				whole, parts = c.Outputs[0], c.Inputs
			}
			for i, args := range launches {
				if args.count == 0 {
					continue
				}
				args.whole = address(whole)
				for j, part := range parts[i*maxParts : min((i+1)*maxParts, len(parts))] {
					args.parts[j] = address(part)
				}
				if err := copyParts.launch(c, eachOf(int(args.count)), args); err != nil {
					return err
				}
			}
			return nil
		}}
	}), nil
}

// bands returns a launch for each maxParts of the parts.
func bands(rows int, parts []tensor.Shape, size int, joins bool) (launches []partsArgs) {
	widths, pitch := make([]int, len(parts)), 0
	for i, part := range parts {
		widths[i] = part.Count() / rows
		pitch += widths[i]
	}
	elements, left := unitOf(size, widths...), 0
	for band := range slices.Chunk(widths, maxParts) {
		args, width := partsArgs{left: int32(left), pitch: int32(pitch / elements), unit: int32(size * elements), joins: flag(joins)}, 0
		for i, columns := range band {
			width += columns / elements
			args.ends[i] = int32(width)
		}
		args.width, args.count = divisorOf(width), int32(rows*width)
		launches, left = append(launches, args), left+width
	}
	return launches
}
