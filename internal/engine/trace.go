package engine

import (
	"bufio"
	"cmp"
	"os"
	"sync"
	"time"
)

type tracing struct {
	sync.Mutex
	prefix string // empty once the trace is written
}

// EndTrace stops tracing, writes the trace to a new file, and returns its path, or "" if the session
// was not tracing. If it fails, the trace is kept, and it may be called again.
func (s *Session) EndTrace() (path string, err error) {
	s.tracing.Lock()
	defer s.tracing.Unlock()
	if s.tracing.prefix == "" {
		return "", nil
	}
	path = s.tracing.prefix + time.Now().Format("_2006-01-02_15-04-05.000000") + ".json"
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", withCode(err, FileError)
	}
	buffered := bufio.NewWriter(withinLimit(file))
	if err := cmp.Or(s.running.Trace.End(buffered), buffered.Flush(), file.Close()); err != nil {
		_ = os.Remove(path) // Half a trace is of no use.
		return "", withCode(err, FileError)
	}
	s.running.Trace.Forget()
	s.tracing.prefix = ""
	return path, nil
}
