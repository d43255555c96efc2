package plaitfile

import (
	"maps"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Key says what was packed, and how.
type Key struct {
	Recipe  string
	Version int
	Type    tensor.Type
	Shape   string
	Source  Digest
}

// Packed is a constant as some kernel lays it out.
type Packed struct {
	Key
	Data []byte
}

// Prepared is what opening a model computes.
type Prepared struct {
	// Graphs holds optimized graphs, by keys that tell all that they depend on but the model.
	Graphs map[string]*graph.Graph
	Packed []Packed
	// Kept marks the constants that runs read as they are.
	Kept map[Digest]bool
}

// minAbsent is the size from which a folded constant that is only packed is left out of the file.
// No kernel reads one so large but to pack it.
const minAbsent = 64 << 10

func (e *encoder) prepared(p *Prepared) (part encoded) {
	root, first := &fbs.PreparedT{}, len(e.blobs)
	for _, key := range slices.Sorted(maps.Keys(p.Graphs)) {
		// A graph that cannot be held is optimized at each opening.
		if g, err := encodeOptimized(e.pool, key, p.Graphs[key]); err == nil {
			root.Graphs = append(root.Graphs, g)
		}
	}
	for _, packed := range p.Packed {
		if at, ok := e.positions[packed.Source]; ok && int(at) >= first && !p.Kept[packed.Source] {
			e.blobs[at].Absent = len(e.blobs[at].Data) >= minAbsent
		}
	}
	root.Packed = each(p.Packed, func(p Packed) *fbs.PackedT {
		at := e.add(p.Data)
		if at >= 0 {
			e.blobs[at].Absent = false // Packing may leave a constant as it is.
		}
		return &fbs.PackedT{Recipe: p.Recipe, Version: int32(p.Version), Type: encodeType(p.Type), Shape: p.Shape, Source: encodeDigest(p.Source), Blob: at}
	})
	root.Blobs, part.data, part.dataSize = layOut(e.blobs[first:])
	part.index = finish(root.Pack)
	return part
}

// ReadPrepared reads the prepared part, if there is one. It touches nothing large that is packed.
func (f *File) ReadPrepared(reserve Reserve) {
	if len(f.prepared.index) == 0 {
		return
	}
	read := *f
	f.Ignored = f.decode(f.prepared, func(d *decoder) {
		root := fbs.GetRootAsPrepared(f.prepared.index, 0)
		d.addBlobs(f.prepared.data, root.BlobsLength(), root.Blobs, reserve)
		read.Blobs, read.Packed = d.blobs, list(d, root.PackedLength(), root.Packed, d.packed)
		read.optimized = map[string]fbs.Optimized{}
		for g := range flat.Tables(&d.Budget, root.GraphsLength(), root.Graphs) {
			read.optimized[d.Text(g.Key())] = *g
		}
	})
	if f.Ignored == nil {
		*f = read
		device.PreferHugePages(f.prepared.data) // Unlike a table of embeddings, all of it is read in each run.
	}
}

func (d *decoder) packed(p *fbs.Packed) Packed {
	if p.Blob() != -1 && pick(d, d.blobs, p.Blob(), "blob").Absent {
		d.damaged("it lacks a packed weight")
	}
	key := Key{d.Text(p.Recipe()), int(p.Version()), d.typeOf(p.Type(nil)), d.Text(p.Shape()), digestOf(p.Source(nil))}
	return Packed{key, d.blob(p.Blob())}
}

// Graphs counts the optimized graphs.
func (f *File) Graphs() int { return len(f.optimized) }

// Optimized returns a new copy of an optimized graph, and then of the bodies that it runs, each after
// the first that runs it. Of the values that their nodes compute, only outputs have types, which are the
// file's word until inference bears them out. For a key that the file lacks, there are none.
func (f *File) Optimized(key string) (bodies []*graph.Body, err error) {
	if encoded, ok := f.optimized[key]; ok {
		err = f.decode(f.prepared, func(d *decoder) { bodies = d.optimized(&encoded) })
	}
	return bodies, err
}
