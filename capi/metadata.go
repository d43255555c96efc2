package main

// #include "exports.h"
import "C"

import (
	"maps"
	"runtime"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
)

// pinMetadata returns a model's metadata as C reads it. What it points to lasts until it is unpinned.
func pinMetadata(model *graph.Model, pinned *runtime.Pinner) *C.plait_metadata {
	m := model.Metadata
	var keys []*C.char
	var values []C.plait_string
	for _, key := range slices.Sorted(maps.Keys(m.Custom)) {
		keys = append(keys, pinText(pinned, key))
		values = append(values, C.plait_string{data: pinText(pinned, m.Custom[key]), bytes: C.size_t(len(m.Custom[key]))})
	}
	return &C.plait_metadata{
		producer:          pinText(pinned, model.Producer),
		graph_name:        pinText(pinned, m.GraphName),
		domain:            pinText(pinned, m.Domain),
		description:       pinText(pinned, m.Description),
		graph_description: pinText(pinned, m.GraphDescription),
		version:           C.int64_t(m.Version),
		custom_count:      C.size_t(len(keys)),
		custom_keys:       pin(pinned, keys),
		custom_values:     pin(pinned, values),
	}
}

//export core_session_metadata
func core_session_metadata(h *C.const_session, out *C.plait_metadata) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		s.pinning.Lock()
		defer s.pinning.Unlock()
		if s.metadata == nil {
			s.metadata = pinMetadata(s.Model(), &s.pinned)
		}
		return fill("metadata", out, *s.metadata)
	})
}
