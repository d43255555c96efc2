package tensor

// Perm is an order of axes: the i-th axis of the result is axis Perm[i] of the source.
type Perm []int

// FirstAxes returns the axes from 0 up to n.
func FirstAxes(n int) []int {
	axes := make([]int, n)
	for axis := range axes {
		axes[axis] = axis
	}
	return axes
}

// Unpermuted returns the order that changes nothing.
func Unpermuted(rank int) Perm { return FirstAxes(rank) }

// ChannelsLast returns the order that takes the channels from the second axis to the last.
func ChannelsLast(rank int) Perm { return append(append(Perm{0}, FirstAxes(rank)[2:]...), 1) }

// Inverse returns the order that undoes this one.
func (p Perm) Inverse() Perm {
	inverse := make(Perm, len(p))
	for axis, source := range p {
		inverse[source] = axis
	}
	return inverse
}

// Permute returns a list that has an item for each axis in another order.
func Permute[S ~[]E, E any](list S, perm Perm) S {
	permuted := make(S, len(perm))
	for axis, source := range perm {
		permuted[axis] = list[source]
	}
	return permuted
}
