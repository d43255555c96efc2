package npy

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/plait-runtime/plait/core/tensor"
)

const (
	suffix   = ".npy"
	zipMagic = "PK"

	// maxInflation is the most bytes that one byte of a deflate stream can stand for.
	maxInflation = 1032
)

// File is an open .npy or .npz file.
type File struct {
	Archive bool    // whether it is a .npz file
	Arrays  []Array // in the file's order

	file *os.File
}

// Array is one array of a File. Nothing of it is read, or checked, until Read.
type Array struct {
	Name string // empty in a .npy file

	path string
	read func() (*tensor.Tensor, error)
}

// Open opens a .npy or .npz file, which it recognises by content. The caller must Close it.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.list(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Close closes the file. Tensors that were read from it stay valid.
func (f *File) Close() {
	_ = f.file.Close() // Nothing was written.
}

func (f *File) list() error {
	info, err := f.file.Stat()
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case info.Size() == 0:
		return errors.New("the file is empty")
	}
	path, size := f.file.Name(), info.Size()

	start := make([]byte, len(zipMagic))
	if _, err := f.file.ReadAt(start, 0); err != nil {
		return cutShort(err)
	}
	if f.Archive = string(start) == zipMagic; !f.Archive {
		whole := func() (*tensor.Tensor, error) { return read(io.NewSectionReader(f.file, 0, size), size) }
		f.Arrays = []Array{{path: path, read: whole}}
		return nil
	}

	archive, err := zip.NewReader(f.file, size)
	if err != nil {
		return fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	for _, member := range archive.File {
		part := func() (*tensor.Tensor, error) { return readMember(member, size) }
		f.Arrays = append(f.Arrays, Array{strings.TrimSuffix(member.Name, suffix), path, part})
	}
	return nil
}

func readMember(member *zip.File, archiveSize int64) (*tensor.Tensor, error) {
	size := member.UncompressedSize64
	if stored := min(member.CompressedSize64, uint64(archiveSize)); size > stored*maxInflation {
		return nil, fmt.Errorf("the archive is damaged: %d bytes cannot hold %d", stored, size)
	}
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }() // Nothing was written.
	t, err := read(r, int64(size))
	if err != nil {
		return nil, err
	}
	// The checksum is compared only at the end of the member.
	if _, err := io.Copy(io.Discard, r); err != nil {
		return nil, fmt.Errorf("the archive is damaged: %w", err)
	}
	return t, nil
}

// Read returns the array, in row-major order and the machine's byte order.
func (a Array) Read() (*tensor.Tensor, error) {
	t, err := a.read()
	if err != nil {
		return nil, fmt.Errorf("%v: %w", a, err)
	}
	return t, nil
}

// String says where the array is.
func (a Array) String() string {
	if a.Name == "" {
		return a.path
	}
	return fmt.Sprintf("%q in %s", a.Name, a.path)
}

// WriteArchive writes tensors as a .npz file. Of those that share a name, it writes the first.
func WriteArchive(w io.Writer, names []string, tensors []tensor.Tensor) error {
	archive := zip.NewWriter(w)
	written := map[string]bool{}
	for i, name := range names {
		if written[name] {
			continue
		}
		written[name] = true
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + suffix, Method: zip.Store})
		if err != nil {
			return err
		}
		if err := Write(member, &tensors[i]); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
	}
	return archive.Close()
}
