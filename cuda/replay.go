package cuda

import (
	"cmp"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/cuda/internal/driver"
)

// capture takes the work of some streams instead, as the nodes of a graph.
type capture struct {
	draft driver.Draft
	// What the next kernel of each stream must follow, and what each event stands for.
	streams map[*stream][]driver.Node
	events  map[*event][]driver.Node
}

func (c *capture) launch(s *stream) error {
	node, err := s.gpu.Add(c.draft, c.streams[s], &s.launcher)
	c.streams[s] = []driver.Node{node}
	return err
}

func (c *capture) record(s *stream, e *event) { c.events[e] = c.streams[s] }

func (c *capture) wait(s *stream, e *event) {
	both := slices.Concat(c.streams[s], c.events[e])
	slices.Sort(both)
	c.streams[s] = slices.Compact(both)
}

// replay is a device.Replay: a CUDA graph.
type replay struct {
	streams []*stream // on the first of which it is launched
	graph   driver.Graph
	link    *event // between that stream and the others
}

func (g *gpu) Capture(streams []device.Stream, queue func() error) (device.Replay, error) {
	r, c := &replay{}, &capture{streams: map[*stream][]driver.Node{}, events: map[*event][]driver.Node{}}
	for _, s := range streams {
		r.streams = append(r.streams, s.(*stream))
	}
	link, err := g.NewEvent(false)
	if err != nil {
		return nil, err
	}
	r.link = link.(*event)
	r.graph, err = g.NewGraph(func(draft driver.Draft) error {
		c.draft = draft
		r.divert(c)
		defer r.divert(nil)
		return queue()
	})
	if err != nil {
		link.Close()
		return nil, err
	}
	return r, nil
}

func (r *replay) divert(to *capture) {
	for _, s := range r.streams {
		s.capture = to
	}
}

// fork makes the other streams wait for the first.
func (r *replay) fork() (err error) {
	if len(r.streams) > 1 {
		err = r.streams[0].Record(r.link)
	}
	for _, s := range r.streams[1:] {
		err = cmp.Or(err, s.Wait(r.link))
	}
	return err
}

// join makes the first stream wait for the others.
func (r *replay) join() (err error) {
	for _, s := range r.streams[1:] {
		err = cmp.Or(err, s.Record(r.link), r.streams[0].Wait(r.link))
	}
	return err
}

func (r *replay) Launch() error {
	if err := r.join(); err != nil {
		return err
	}
	return cmp.Or(r.link.gpu.Replay(r.streams[0].handle, r.graph), r.fork())
}

func (r *replay) Close() {
	r.link.gpu.CloseGraph(r.graph)
	r.link.Close()
}
