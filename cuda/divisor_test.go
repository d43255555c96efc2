package cuda

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDivisorsDivide(t *testing.T) {
	for _, by := range []uint32{1, 2, 3, 7, 224, 1 << 16, 1<<16 + 1, 1<<30 + 1, math.MaxInt32} {
		d := divisorOf(int(by))
		for _, n := range []uint32{0, 1, by - 1, by, math.MaxInt32/by*by - 1, math.MaxInt32 / by * by, math.MaxInt32} {
			assert.Equal(t, n/by, (uint32(uint64(n)*uint64(d.multiplier)>>32)+n)>>d.shift, "%d / %d", n, by)
		}
	}
}
