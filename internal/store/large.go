package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Large is a file that Git LFS keeps outside the repository.
type Large struct {
	// Pointer is the blob that stands for it.
	Pointer plumbing.Hash
	// OID is its SHA-256, in hex.
	OID  string
	Size int64
}

const largeSuffix = ".lfs"

func (o *Objects) pathOf(file Large) string {
	return filepath.Join(o.dir, file.Pointer.String()+"."+file.OID+largeSuffix)
}

// largeNamed returns what a file in a repository's folder is, less its size.
func largeNamed(name string) (file Large, ok bool) {
	name, ok = strings.CutSuffix(name, largeSuffix)
	pointer, oid, _ := strings.Cut(name, ".")
	return Large{Pointer: plumbing.NewHash(pointer), OID: oid}, ok
}

// HasLarge reports whether the cache holds the file.
func (o *Objects) HasLarge(file Large) bool {
	_, err := os.Stat(o.pathOf(file))
	return err == nil
}

// Check returns ErrDamaged unless content is the file. It writes it to each of copies on the way.
func (file Large) Check(content io.Reader, copies ...io.Writer) error {
	limited := &io.LimitedReader{R: content, N: file.Size + 1}
	sum, err := HashCopy(limited, copies...)
	if err == nil && (hex.EncodeToString(sum[:]) != file.OID || limited.N != 1) {
		return ErrDamaged
	}
	return err
}

// AddLarge stores a file, or returns ErrDamaged if content is not what its pointer says.
func (o *Objects) AddLarge(file Large, content io.Reader) error {
	temp, err := o.cache.createTemp()
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	if err := errors.Join(file.Check(content, temp), temp.Close()); err != nil {
		return err
	}
	return publish(temp.Name(), o.pathOf(file))
}

// OpenLarge returns a file's bytes. As with Open, they are good only once the reader has returned io.EOF.
func (o *Objects) OpenLarge(file Large) (io.ReadCloser, error) {
	content, err := os.Open(o.pathOf(file))
	if err != nil {
		return nil, err
	}
	want, _ := hex.DecodeString(file.OID)
	return struct {
		io.Reader
		io.Closer
	}{&checkedReader{content, sha256.New(), want}, content}, nil
}

func (o *Objects) holdsSound(file Large) bool {
	content, err := o.OpenLarge(file)
	return err == nil && errors.Join(Copy(content), content.Close()) == nil
}
