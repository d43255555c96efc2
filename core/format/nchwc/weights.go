package nchwc

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Where every count of channels is a multiple of 16, only the weights are left to tell. Whatever the
// size of a block, each 16 filters lie together, as a sheet of rows of 16 weights. In blocks of 16, each
// filter has a column of the sheet. In blocks of 8, the first eight filters have its upper half and the
// others its lower half, and each has two columns there, one on the left and one on the right.

// paddedTo16 reports whether weights that are mostly not 0 have zeros just where 8 filters or 8
// inputs would fill up a block of 16. In blocks of 8, those would be every other input, or the last
// inputs of every other block of filters.
func paddedTo16(w *tensor.Tensor) bool {
	elements, sheet, taps := tensor.Elements[float32](w), 16*w.Shape[1:].Count(), w.Shape[2:].Count()
	if sheet < 16*8 || len(elements) == 0 {
		return false
	}
	// zeros reports whether the second half of each run of a part is 0, and the first is mostly not.
	zeros := func(part []float32, run int) bool {
		filled := 0
		for i, x := range part {
			if x != 0 && i%run >= run/2 {
				return false
			} else if x != 0 {
				filled++
			}
		}
		return filled >= len(part)/8
	}
	if zeros(elements[len(elements)-sheet:], 16) {
		return true
	}
	for weights := range slices.Chunk(elements, sheet) {
		if w.Shape[1]%16 != 0 || !zeros(weights[sheet-256*taps:], 256) {
			return false
		}
	}
	return true
}

// sheetsRead is how many sheets of each convolution are enough.
const sheetsRead = 8

// blockByMagnitudes returns the size that the weights show beyond doubt, or 0.
//
// Training leaves each filter with weights of its own magnitude. So take a column on the left of a
// sheet, with its like on the right, and halve both. Of the three ways to pair the four quarters,
// the greatest contrast is between upper and lower in blocks of 8, and between left and right in
// blocks of 16. The wrong one of these is no likelier to win than the diagonal, as both are noise.
// So a size that wins in 6 standard deviations more than half of the trials is not there by chance.
// Weights that are drawn at random show none.
func blockByMagnitudes(weights []*tensor.Tensor) int {
	var wins8, wins16, trials float64
	for _, w := range weights {
		elements, sheet := tensor.Elements[float32](w), 16*w.Shape[1:].Count()
		for weights := range slices.Chunk(elements[:min(len(elements), sheetsRead*sheet)], sheet) {
			q, ok := quarters(weights)
			for column := 0; ok && column < 8; column++ {
				a, b, c, d := q[0][column], q[1][column], q[2][column], q[3][column]
				down, across, diagonal := math.Abs(a+b-c-d), math.Abs(a-b+c-d), math.Abs(a-b-c+d)
				if trials++; down > max(across, diagonal) {
					wins8++
				} else if across > max(down, diagonal) {
					wins16++
				}
			}
		}
	}
	switch enough := trials/2 + 3*math.Sqrt(trials); {
	case wins8 > enough:
		return 8
	case wins16 > enough:
		return 16
	}
	return 0
}

// quarters returns the mean logarithm of the magnitudes in each column of a sheet's upper left, upper
// right, lower left and lower right. It takes off the mean of each quarter, which inputs of their own
// magnitudes would shift. Zeros do not count, and ok is false if a column has nothing else.
func quarters(sheet []float32) (means [4][8]float64, ok bool) {
	var counts [4][8]float64
	for half, weights := range [][]float32{sheet[:len(sheet)/2], sheet[len(sheet)/2:]} {
		for i, x := range weights {
			// The bits of a float rise evenly enough with its logarithm.
			if magnitude, at := math.Float32bits(x)&math.MaxInt32, half*len(weights)+i; magnitude != 0 {
				means[2*half+at/8%2][at%8] += float64(magnitude)
				counts[2*half+at/8%2][at%8]++
			}
		}
	}
	for quarter := range means {
		var sum float64
		for column, count := range counts[quarter] {
			means[quarter][column] /= count
			sum += means[quarter][column]
		}
		if math.IsNaN(sum) {
			return means, false
		}
		for column := range 8 {
			means[quarter][column] -= sum / 8
		}
	}
	return means, true
}
