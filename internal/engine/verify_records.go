package engine

import (
	"fmt"
	"os"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// A loop can compute any number of values. Each counts for at least leastRecord, which bounds their number too.
const (
	maxRecorded = 16 << 30
	leastRecord = 16 << 10
)

// record is one value that the plain run computed. Its data lies in the recorder's file.
type record struct {
	form         tensor.Tensor
	offset, size int
	moment       int // how many were recorded before it
}

// recorder keeps the values of the plain run in a temporary file, since they can be many times the
// memory that a run needs.
type recorder struct {
	file                  *os.File
	sites                 []*site // in the order in which the run reached them
	size, records, weight int
	// err is why the records are incomplete. That is no failure unless they are needed.
	err error
}

func newRecorder() *recorder {
	r := &recorder{}
	if r.file, r.err = os.CreateTemp("", "plait"); r.err == nil {
		r.err = os.Remove(r.file.Name())
	}
	return r
}

// add is the visitor of the plain run.
func (r *recorder) add(at *site, value *tensor.Tensor) (*tensor.Tensor, error) {
	if r.weight += max(len(value.Data), leastRecord); r.err == nil && r.weight > maxRecorded {
		r.err = fmt.Errorf("they are more than %d, or take more than %d GiB: give smaller inputs", maxRecorded/leastRecord, maxRecorded>>30)
	}
	if r.err != nil {
		return value, nil
	}
	if at.records == nil {
		r.sites = append(r.sites, at)
	}
	form := tensor.Tensor{Type: value.Type, Shape: append(tensor.Shape{}, value.Shape...)}
	at.records = append(at.records, record{form, r.size, len(value.Data), r.records})
	_, r.err = r.file.Write(value.Data)
	r.size, r.records = r.size+len(value.Data), r.records+1
	return value, nil
}

func (r *recorder) read(what record) (_ *tensor.Tensor, err error) {
	if what.form.Data, err = device.Make(what.size); err == nil {
		_, err = r.file.ReadAt(what.form.Data, int64(what.offset))
	}
	return &what.form, err
}

func (r *recorder) close() { _ = r.file.Close() } // Nothing in it is wanted any more.
