package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format"
	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
)

// source holds the bytes that a model's constants point into.
type source struct {
	name   string // for messages
	files  device.Files
	mapped map[string]fs.FileInfo // as they were when mapped, by absolute path
	copied device.Block

	plait *plaitfile.File // if that is the format
	watch *watch          // if it is, and is mapped
}

func (s *source) readFile(path, weightsDir string) (*graph.Model, error) {
	file, data, err := s.mapFile(path)
	if err != nil {
		return nil, err
	}
	if plaitfile.Recognize(data) {
		s.watch = newWatch(file, func() error { return s.plait.Verify(s.files.Evict) })
		return s.readPlait(data)
	}
	_ = file.Close() // It was only read.
	// In a cache of symbolic links, the weights lie beside the file that the model's link leads to.
	resolved, err := filepath.EvalSymlinks(path)
	if weightsDir != "" && err != nil {
		return format.Read(data, s.weightsIn(weightsDir))
	}
	if err != nil {
		return nil, err
	}
	given, target := filepath.Dir(path), filepath.Dir(resolved)
	return format.Read(data, func(location string) ([]byte, error) {
		weights, err := s.weightsIn(cmp.Or(weightsDir, given), target)(location)
		if weightsDir == "" && errors.Is(err, fs.ErrNotExist) { // Only the model may have been linked.
			if weights, err := s.weightsIn(target)(location); !errors.Is(err, fs.ErrNotExist) {
				return weights, err
			}
		}
		return weights, err
	})
}

func (s *source) readBytes(model []byte, weightsDir string) (_ *graph.Model, err error) {
	if s.copied, err = device.Alloc(len(model)); err != nil {
		return nil, err
	}
	copy(s.copied.Bytes, model)
	if plaitfile.Recognize(model) {
		return s.readPlait(s.copied.Bytes)
	}
	if weightsDir != "" {
		return format.Read(s.copied.Bytes, s.weightsIn(weightsDir))
	}
	return format.Read(s.copied.Bytes, func(location string) ([]byte, error) {
		return nil, Errorf(InvalidArgument, `a model given as bytes needs the option "weights_dir" to find %q`, location)
	})
}

// readPlait leaves the prepared part unread.
func (s *source) readPlait(data []byte) (_ *graph.Model, err error) {
	if s.plait, err = plaitfile.Read(data); err != nil {
		return nil, err
	}
	return s.plait.Model, nil
}

// weightsIn returns the reader of external weights that are named relative to the first folder.
// With its links resolved, such a file must lie under one of the folders.
func (s *source) weightsIn(folders ...string) format.Files {
	return func(location string) ([]byte, error) {
		outside := fmt.Errorf("%q leads out of the model's folder", location)
		if !filepath.IsLocal(location) {
			return nil, outside
		}
		path, err := realPath(filepath.Join(folders[0], location))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(folders, func(folder string) bool {
			folder, err := realPath(folder)
			return err == nil && strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
		}) {
			return nil, outside
		}
		file, data, err := s.mapFile(path)
		if err != nil {
			return nil, err
		}
		return data, file.Close()
	}
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Op, failed.Path = "open", path
	}
	return resolved, err
}

// mapFile returns a file that the caller must close, and its content, which outlasts that.
func (s *source) mapFile(path string) (*os.File, []byte, error) {
	// Opening a named pipe would otherwise wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, statErr := file.Stat()
	absolute, absErr := filepath.Abs(path)
	data, mapErr := s.files.Map(file)
	if err := cmp.Or(statErr, absErr, mapErr); err != nil {
		_ = file.Close() // It was only read.
		return nil, nil, err
	}
	if s.mapped == nil {
		s.mapped = map[string]fs.FileInfo{}
	}
	s.mapped[absolute] = info
	return file, data, nil
}

// checkUnchanged fails if a mapped file was written to. One that was deleted, or replaced by
// another, lives on in its mapping.
func (s *source) checkUnchanged() error {
	if s.watch != nil {
		return s.watch.check()
	}
	for path, then := range s.mapped {
		now, err := os.Stat(path)
		if err == nil && os.SameFile(then, now) && (now.Size() != then.Size() || !now.ModTime().Equal(then.ModTime())) {
			return errOverwritten(path)
		}
	}
	return nil
}

// Stamp tells the files that the model was read from, as they were then. Another session has the same
// one only if it read the same files, and none was written to between.
func (s *Session) Stamp() (sum uint64) {
	for _, info := range s.source.mapped {
		sum += xxh3.Hash(fmt.Append(nil, info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano()))
	}
	return sum
}

func errOverwritten(path string) error {
	return Errorf(FileError, "%s was overwritten after it was opened: open it again", path)
}

// blame names the model in an error, unless the error is about its file and does so already.
func (s *source) blame(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); err == nil || ok && failed.Path == s.name {
		return err
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

func (s *source) close() {
	s.watch.close()
	s.files.Close()
	s.copied.Free()
}
