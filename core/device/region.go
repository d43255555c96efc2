package device

// maxChunk bounds the chunks that a Region adds, and so what it may hold unused.
const maxChunk = 32 << 20

// Region hands out memory that is all freed at once. It packs it into chunks that grow with the
// total, so a small model takes little and a large one lies on huge pages.
// The zero Region is empty. It is not safe for concurrent use.
type Region struct {
	chunks []Block
	spare  []byte
	size   int
}

// Alloc returns zeroed, aligned memory that lasts until Free.
func (r *Region) Alloc(size int) ([]byte, error) {
	padded := Align(size)
	if padded > len(r.spare) {
		chunk, err := Alloc(max(padded, min(r.size, maxChunk)))
		if err != nil {
			return nil, err
		}
		r.chunks, r.size = append(r.chunks, chunk), r.size+len(chunk.Bytes)
		if len(chunk.Bytes)-padded < len(r.spare) {
			return chunk.Bytes[:size:size], nil
		}
		r.spare = chunk.Bytes
	}
	bytes := r.spare[:size:size]
	r.spare = r.spare[padded:]
	return bytes, nil
}

// Free gives everything back, and leaves the region empty.
func (r *Region) Free() {
	for i := range r.chunks {
		r.chunks[i].Free()
	}
	*r = Region{}
}
