package cuda

import (
	"cmp"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/cuda/internal/driver"
)

// capture stands in for streams and events while their work is recorded. The real ones are never in
// the driver's capturing state, in which other threads could not ask about them.
type capture struct {
	gpu     *gpu
	streams map[*stream]driver.Stream
	events  map[*event]driver.Event
}

// replay is a device.Replay: a CUDA graph.
type replay struct {
	streams []*stream // on the first of which it is launched
	graph   driver.Graph
	link    *event // between that stream and the others
}

// Capture returns the work that queue puts on the streams, of which each event is one of the given.
func (g *gpu) Capture(streams []device.Stream, events []device.Event, queue func() error) (_ device.Replay, err error) {
	link, err := g.NewEvent(false)
	if err != nil {
		return nil, err
	}
	r := &replay{link: link.(*event)}
	for _, s := range streams {
		r.streams = append(r.streams, s.(*stream))
	}
	c := &capture{g, map[*stream]driver.Stream{}, map[*event]driver.Event{}}
	defer c.end()
	if err = c.begin(r.streams, append([]device.Event{link}, events...)); err == nil {
		r.graph, err = g.Context.Capture(c.streams[r.streams[0]], func() error { return cmp.Or(r.fork(), queue(), r.join()) })
	}
	if err != nil {
		link.Close()
		return nil, err
	}
	return r, nil
}

func (c *capture) begin(streams []*stream, events []device.Event) error {
	for _, s := range streams {
		handle, err := c.gpu.Context.NewStream()
		if err != nil {
			return err
		}
		c.streams[s], s.capture = handle, c
	}
	for _, e := range events {
		handle, err := c.gpu.Context.NewEvent(false)
		if err != nil {
			return err
		}
		c.events[e.(*event)] = handle
	}
	return nil
}

func (c *capture) end() {
	for s, handle := range c.streams {
		s.capture = nil
		c.gpu.CloseStream(handle)
	}
	for _, handle := range c.events {
		c.gpu.CloseEvent(handle)
	}
}

func (c *capture) record(s *stream, e *event) error { return c.gpu.Record(c.streams[s], c.events[e]) }

func (c *capture) wait(s *stream, e *event) error { return c.gpu.Wait(c.streams[s], c.events[e]) }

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
