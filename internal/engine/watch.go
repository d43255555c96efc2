package engine

import (
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// watch tells whether a mapped file that runs read still has its content. One that was deleted, or
// replaced by another, lives on in its mapping.
type watch struct {
	file   *os.File
	fd     int
	verify func() error // reads it all

	judging sync.Mutex
	last    atomic.Pointer[judgement]
}

// judgement holds for as long as the file has the same stamp.
type judgement struct {
	stamp
	err error
}

type stamp struct {
	size    int64
	written unix.Timespec
}

// newWatch takes over a file that is as it should be.
func newWatch(file *os.File, verify func() error) *watch {
	w := &watch{file: file, fd: int(file.Fd()), verify: verify}
	w.last.Store(&judgement{stamp: w.stamp()})
	return w
}

func (w *watch) stamp() stamp {
	var info unix.Stat_t
	_ = unix.Fstat(w.fd, &info) // A file that can no longer be asked has another stamp.
	return stamp{info.Size, info.Mtim}
}

// check costs one system call, unless the file was written to. Its checksums then decide, so that it
// does no harm to touch it, or to copy the same model over it. A nil watch has nothing to check.
func (w *watch) check() error {
	if w == nil {
		return nil
	}
	if last := w.last.Load(); last.stamp == w.stamp() {
		return last.err
	}
	w.judging.Lock()
	defer w.judging.Unlock()
	if now := (&judgement{stamp: w.stamp()}); now.stamp != w.last.Load().stamp {
		if Guard(w.verify) != nil {
			now.err = errOverwritten(w.file.Name())
		}
		w.last.Store(now)
	}
	return w.last.Load().err
}

func (w *watch) close() {
	if w != nil {
		_ = w.file.Close() // It was only read.
	}
}
