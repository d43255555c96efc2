package engine

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Replace writes a whole file, or leaves what was there.
func Replace(path string, write func(w io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return &fs.PathError{Op: "write", Path: path, Err: errors.New("not a regular file")}
	}
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err == nil {
		defer func() { _ = file.Cleanup() }() // The failure that left the file unfinished is the one to report.
		if err = write(withinLimit(file.File)); err == nil {
			err = file.CloseAtomicallyReplace()
		}
	}
	// The temporary file is none of the caller's business.
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: failed.Err}
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: failed.Err}
	}
	return err
}

// ReplaceWatched is Replace that calls watch, unless it is nil, with 0 before it makes the file, and
// then with the size of each write. It stops if that fails.
func ReplaceWatched(path string, watch func(bytes int) error, write func(w io.Writer) error) error {
	if watch == nil {
		return Replace(path, write)
	}
	if err := watch(0); err != nil {
		return err
	}
	return Replace(path, func(w io.Writer) error { return write(watchedWriter{w, watch}) })
}

// withinLimit returns a writer of a new file that fails before it would pass ulimit -f. The system's
// own refusal comes with a signal, which ends a C program.
func withinLimit(file *os.File) io.Writer {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) // Fails only for a bad pointer.
	var size uint64
	return watchedWriter{file, func(bytes int) error {
		if size += uint64(bytes); size > limit.Cur {
			return &fs.PathError{Op: "write", Path: file.Name(), Err: unix.EFBIG}
		}
		return nil
	}}
}

type watchedWriter struct {
	file  io.Writer
	watch func(bytes int) error
}

func (w watchedWriter) Write(data []byte) (int, error) {
	if err := w.watch(len(data)); err != nil {
		return 0, err
	}
	return w.file.Write(data)
}
