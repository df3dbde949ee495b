package store

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// Batch collects objects for the cache. They become visible together, on Commit.
// A Batch is for one goroutine.
type Batch struct {
	objects *Objects
	file    *os.File
	out     *bufio.Writer
	size    int64
	rows    map[plumbing.Hash]row
	lent    *os.File
}

// NewBatch starts a batch. The caller must Discard it, whether or not it was committed.
func (o *Objects) NewBatch() (*Batch, error) {
	file, err := o.cache.createTemp()
	if err != nil {
		return nil, err
	}
	return &Batch{objects: o, file: file, out: bufio.NewWriterSize(file, 256<<10), rows: map[plumbing.Hash]row{}}, nil
}

// Add stores an object of a known size, whose bytes content supplies, and returns its id.
// The id is computed here, so no caller can file bytes under the wrong one.
func (b *Batch) Add(kind plumbing.ObjectType, size int64, content io.Reader) (plumbing.Hash, error) {
	hasher := plumbing.NewHasher(kind, size)
	written, err := pump(io.MultiWriter(b.out, hasher), io.LimitReader(content, size+1))
	offset := b.size
	b.size += written
	if err == nil && written != size {
		err = errors.New("an object is not of the size it declares")
	}
	if err != nil {
		return plumbing.ZeroHash, err
	}
	id := hasher.Sum()
	b.rows[id] = row{id, kind, offset, size}
	return id, nil
}

// Has reports whether the batch holds the object.
func (b *Batch) Has(id plumbing.Hash) bool {
	_, ok := b.rows[id]
	return ok
}

// Open gives random access to an object that the batch holds.
func (b *Batch) Open(id plumbing.Hash) (plumbing.ObjectType, *io.SectionReader, error) {
	r, ok := b.rows[id]
	if !ok {
		return 0, nil, ErrAbsent
	}
	var err error
	if flushed := b.size - int64(b.out.Buffered()); r.offset+r.size > flushed {
		err = b.out.Flush()
	}
	return r.kind, io.NewSectionReader(b.file, r.offset, r.size), err
}

// Commit adds the batch to the cache.
func (b *Batch) Commit() error {
	p, err := b.finish()
	if p != nil {
		b.objects.add(p)
	}
	return err
}

// Lend lets this process alone read the batch, until it is kept or discarded.
func (b *Batch) Lend() error {
	rows, err := b.seal()
	if err == nil {
		b.lent, err = os.Open(b.file.Name())
	}
	if err == nil {
		b.objects.add(&pack{path: b.file.Name(), file: b.lent, rows: rows, trusted: true})
	}
	return err
}

// Keep adds a batch that was lent to the cache, for other processes.
func (b *Batch) Keep() error {
	return errors.Join(b.lent.Close(), publish(b.file.Name(), b.newPath()))
}

func (b *Batch) newPath() string { return filepath.Join(b.objects.dir, rand.Text()+packSuffix) }

// seal writes the index, and returns its rows.
func (b *Batch) seal() ([]byte, error) {
	rows := make([]byte, 0, len(b.rows)*rowSize+trailerSize)
	for _, id := range slices.SortedFunc(maps.Keys(b.rows), func(a, b plumbing.Hash) int { return bytes.Compare(a[:], b[:]) }) {
		rows = b.rows[id].appendTo(rows)
	}
	_, _ = b.out.Write(appendTrailer(rows)) // Flush reports any failure
	return rows, errors.Join(b.out.Flush(), b.file.Close())
}

// finish publishes the batch as a pack, unless it is empty.
func (b *Batch) finish() (*pack, error) {
	if len(b.rows) == 0 {
		return nil, nil
	}
	rows, err := b.seal()
	if err != nil {
		return nil, err
	}
	path := b.newPath()
	file, err := publishOpen(b.file.Name(), path)
	if err != nil {
		return nil, err
	}
	return &pack{path: path, file: file, rows: rows, trusted: true}, nil
}

// publishOpen publishes a file and returns it open. Opening comes first, so that a prune
// in another process cannot take the file away in between; where an open file cannot be
// renamed, it cannot be deleted either, and opening comes second.
func publishOpen(temp, path string) (*os.File, error) {
	file, err := os.Open(temp)
	if err != nil {
		return nil, err
	}
	if publish(temp, path) == nil {
		return file, nil
	}
	if err := errors.Join(file.Close(), publish(temp, path)); err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Discard drops whatever was not committed.
func (b *Batch) Discard() {
	_, _ = b.file.Close(), b.lent.Close()
	_ = os.Remove(b.file.Name())
}

// Objects returns what the batch is for.
func (b *Batch) Objects() *Objects { return b.objects }
