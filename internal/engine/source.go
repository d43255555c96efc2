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

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format"
	"github.com/plait-runtime/plait/core/graph"
)

// source holds the bytes that a model's constants point into.
type source struct {
	name   string // for messages
	files  device.Files
	mapped map[string]fs.FileInfo // as they were when mapped, by absolute path
	copied device.Block
}

func (s *source) readFile(path, weightsDir string) (*graph.Model, error) {
	data, err := s.mapFile(path)
	if err != nil {
		return nil, err
	}
	if weightsDir != "" {
		return format.Read(data, s.weightsIn(weightsDir))
	}
	// In a cache of symbolic links, the weights lie beside the file that the model's link leads to.
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	return format.Read(data, s.weightsIn(filepath.Dir(path), filepath.Dir(resolved)))
}

func (s *source) readBytes(model []byte, weightsDir string) (_ *graph.Model, err error) {
	if s.copied, err = device.Alloc(len(model)); err != nil {
		return nil, err
	}
	copy(s.copied.Bytes, model)
	if weightsDir != "" {
		return format.Read(s.copied.Bytes, s.weightsIn(weightsDir))
	}
	return format.Read(s.copied.Bytes, func(location string) ([]byte, error) {
		return nil, Errorf(InvalidArgument, `a model given as bytes needs the option "weights_dir" to find %q`, location)
	})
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
		return s.mapFile(path)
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

func (s *source) mapFile(path string) ([]byte, error) {
	// Opening a named pipe would otherwise wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	info, statErr := file.Stat()
	absolute, absErr := filepath.Abs(path)
	if err := cmp.Or(statErr, absErr); err != nil {
		return nil, err
	}
	if s.mapped == nil {
		s.mapped = map[string]fs.FileInfo{}
	}
	s.mapped[absolute] = info
	return s.files.Map(file)
}

// checkUnchanged fails if a mapped file was written to. One that was deleted, or replaced by
// another, lives on in its mapping.
func (s *source) checkUnchanged() error {
	for path, then := range s.mapped {
		now, err := os.Stat(path)
		if err == nil && os.SameFile(then, now) && (now.Size() != then.Size() || !now.ModTime().Equal(then.ModTime())) {
			return Errorf(FileError, "%s was overwritten after it was opened: open it again", path)
		}
	}
	return nil
}

// blame names the model in an error, unless the error is about its file and does so already.
func (s *source) blame(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); err == nil || ok && failed.Path == s.name {
		return err
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

func (s *source) close() {
	s.files.Close()
	s.copied.Free()
}
