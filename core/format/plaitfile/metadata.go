package plaitfile

import (
	"maps"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
)

func encodeMetadata(m graph.Metadata) *fbs.MetadataT {
	return &fbs.MetadataT{
		GraphName: m.GraphName, Domain: m.Domain, Description: m.Description, GraphDescription: m.GraphDescription, Version: m.Version,
		Custom: each(slices.Sorted(maps.Keys(m.Custom)), func(key string) *fbs.PropertyT {
			return &fbs.PropertyT{Key: key, Value: []byte(m.Custom[key])}
		}),
	}
}

func (d *decoder) metadata(encoded *fbs.Metadata) graph.Metadata {
	if encoded == nil {
		return graph.Metadata{}
	}
	m := graph.Metadata{
		GraphName: d.Text(encoded.GraphName()), Domain: d.Text(encoded.Domain()), Version: encoded.Version(),
		Description: d.Text(encoded.Description()), GraphDescription: d.Text(encoded.GraphDescription()),
	}
	for property := range flat.Tables(&d.Budget, encoded.CustomLength(), encoded.Custom) {
		m.Set(d.Text(property.Key()), d.Text(property.ValueBytes()))
	}
	return m
}
