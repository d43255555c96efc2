package weights

import "github.com/plait-runtime/plait/core/format/plaitfile"

// mounted is what a .plait file offers the store.
type mounted struct {
	sources map[plaitfile.Span]plaitfile.Blob // whose digests need not be computed
	plain   map[plaitfile.Digest][]byte       // which need not be copied
	packed  map[plaitfile.Key][]byte
}

// Mount lets a new store take what it can from a file, which must last as long as the store.
// Unless inPlace is set, Keep still copies.
func (s *Store) Mount(file *plaitfile.File, inPlace bool) {
	s.file = mounted{
		make(map[plaitfile.Span]plaitfile.Blob, len(file.Blobs)),
		make(map[plaitfile.Digest][]byte, len(file.Blobs)),
		make(map[plaitfile.Key][]byte, len(file.Packed)),
	}
	for _, blob := range file.Blobs {
		s.file.sources[plaitfile.SpanOf(blob.Data)] = blob
		if inPlace && !blob.Absent {
			s.file.plain[blob.Digest] = blob.Data
		}
	}
	for _, packed := range file.Packed {
		s.file.packed[packed.Key] = packed.Data
	}
}

func (m *mounted) find(k key) (bytes []byte, ok bool) {
	switch {
	case k.device != nil, k.Type.Encoded(): // What is encoded holds offsets, which a file could have wrong.
	case k.Recipe == plain.Name:
		bytes, ok = m.plain[k.Source]
	default:
		bytes, ok = m.packed[k.Key]
	}
	return bytes, ok
}

// Prepared returns what the store holds on the host, for a file. It is in the order of first use.
func (s *Store) Prepared() *plaitfile.Prepared {
	s.mu.Lock()
	defer s.mu.Unlock()
	prepared := &plaitfile.Prepared{Kept: map[plaitfile.Digest]bool{}}
	for _, k := range s.order {
		if k.Recipe == plain.Name {
			prepared.Kept[k.Source] = true
		} else {
			prepared.Packed = append(prepared.Packed, plaitfile.Packed{Key: k.Key, Data: s.prepared[k]})
		}
	}
	return prepared
}
