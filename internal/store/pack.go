package store

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
)

// A pack is the objects of one fetch in one file: creating a file costs more than
// inflating and hashing a typical object does. Objects are stored uncompressed, so that
// an install is a plain copy.
//
//	the objects' bytes, end to end
//	one row per object, sorted by id: id (20 bytes), type (1), offset (8), size (8)
//	the number of rows (4), and a CRC-32 of the rows and that number (4)
type pack struct {
	path string
	file *os.File
	rows []byte
	// trusted is set when this process has itself hashed every object.
	trusted bool
	copy    memoryCopy
}

const (
	idSize      = len(plumbing.ZeroHash)
	rowSize     = idSize + 1 + 8 + 8
	trailerSize = 8
	packSuffix  = ".pack"
)

// row locates one object in a pack.
type row struct {
	id     plumbing.Hash
	kind   plumbing.ObjectType
	offset int64
	size   int64
}

func (r row) appendTo(b []byte) []byte {
	b = append(append(b, r.id[:]...), byte(r.kind))
	b = binary.BigEndian.AppendUint64(b, uint64(r.offset))
	return binary.BigEndian.AppendUint64(b, uint64(r.size))
}

func appendTrailer(rows []byte) []byte {
	rows = binary.BigEndian.AppendUint32(rows, uint32(len(rows)/rowSize))
	return binary.BigEndian.AppendUint32(rows, crc32.ChecksumIEEE(rows))
}

// openPack reads a pack's index. It returns ErrDamaged if the index is not intact.
func openPack(path string) (*pack, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	rows, err := readRows(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &pack{path: path, file: file, rows: rows}, nil
}

func readRows(file *os.File) ([]byte, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	if size < trailerSize {
		return nil, ErrDamaged
	}
	var trailer [trailerSize]byte
	if _, err := file.ReadAt(trailer[:], size-trailerSize); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(trailer[:])) * int64(rowSize)
	if length > size-trailerSize {
		return nil, ErrDamaged
	}
	rows := make([]byte, length, length+trailerSize)
	if _, err := file.ReadAt(rows, size-trailerSize-length); err != nil {
		return nil, err
	}
	if !bytes.HasSuffix(appendTrailer(rows), trailer[:]) {
		return nil, ErrDamaged
	}
	return rows, nil
}

func (p *pack) len() int { return len(p.rows) / rowSize }

func (p *pack) row(i int) row {
	b := p.rows[i*rowSize:]
	return row{
		id:     plumbing.Hash(b),
		kind:   plumbing.ObjectType(b[idSize]),
		offset: int64(binary.BigEndian.Uint64(b[idSize+1:])),
		size:   int64(binary.BigEndian.Uint64(b[idSize+9:])),
	}
}

func (p *pack) find(id plumbing.Hash) (row, bool) {
	start := binary.BigEndian.Uint64(id[:])
	i, found := sort.Find(p.len(), func(i int) int {
		other := p.rows[i*rowSize:][:idSize]
		if order := cmp.Compare(start, binary.BigEndian.Uint64(other)); order != 0 {
			return order
		}
		return bytes.Compare(id[:], other)
	})
	if !found {
		return row{}, false
	}
	return p.row(i), true
}

// open returns the object's bytes. Unless the pack is trusted, the reader ends with
// ErrDamaged in place of io.EOF if they do not hash to the object's id.
func (p *pack) open(r row) io.Reader {
	section := io.NewSectionReader(p.source(r), r.offset, r.size)
	if p.trusted {
		return section
	}
	// Collisions were looked for on the way in; plain SHA-1 finds damage at twice the speed.
	hasher := sha1.New()
	_, _ = fmt.Fprintf(hasher, "%s %d\x00", r.kind, r.size) // a hash never fails
	return &checkedReader{section, hasher, r.id[:]}
}

// source returns where to read an object from. Finding a skill reads thousands of tiny trees.
func (p *pack) source(r row) io.ReaderAt {
	if whole := p.copy.of(p.file, 0, r.kind == plumbing.TreeObject); whole != nil {
		return whole
	}
	return p.file
}

type checkedReader struct {
	source io.Reader
	hasher hash.Hash
	sum    []byte
}

func (r *checkedReader) Read(b []byte) (int, error) {
	n, err := r.source.Read(b)
	_, _ = r.hasher.Write(b[:n])
	if errors.Is(err, io.EOF) && !bytes.Equal(r.hasher.Sum(nil), r.sum) {
		return n, ErrDamaged
	}
	return n, err
}
