package gitfetch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
	"github.com/klauspost/compress/zlib"

	"github.com/skillmoor/skillmoor/internal/store"
)

var (
	errBadPack = errors.New("the pack is damaged")
	errTooMuch = errors.New("too much to unpack")
)

// allowance is how many bytes may still be unpacked, by all the requests of one fetch.
type allowance struct{ left atomic.Int64 }

func newAllowance(bytes int64) *allowance {
	a := new(allowance)
	a.left.Store(bytes)
	return a
}

// unpacker streams a pack (gitformat-pack) into a batch, holding no object in memory.
//
// It stands in for go-git's packfile.Scanner, which feeds the standard inflater a byte at
// a time through two checksums and takes three times as long. The pack's own checksum is
// not needed: every object is stored under the hash of what arrived.
type unpacker struct {
	source   *countingReader
	in       *bufio.Reader
	inflater io.ReadCloser
	delta    *bufio.Reader
	batch    *store.Batch
	allowed  *allowance
	spent    int64

	ids     map[int64]plumbing.Hash // by offset in the pack
	waiting []waitingDelta
	held    int64 // bytes in waiting
}

// entry is the header of one object in a pack. A delta names its base by offset or by id.
type entry struct {
	offset     int64
	kind       plumbing.ObjectType
	size       int64
	baseOffset int64
	baseID     plumbing.Hash
}

// waitingDelta came before its base. Git never sends one, but the format allows it.
type waitingDelta struct {
	entry
	data []byte
}

func unpack(pack io.Reader, batch *store.Batch, allowed *allowance, advance func(Advance)) error {
	source := &countingReader{r: pack}
	u := &unpacker{
		source: source, in: bufio.NewReaderSize(source, 64<<10), delta: bufio.NewReader(nil),
		batch: batch, allowed: allowed, ids: map[int64]plumbing.Hash{},
	}
	err := u.run(advance)
	if err != nil {
		allowed.left.Add(u.spent) // a retry starts afresh
	}
	return err
}

func (u *unpacker) run(advance func(Advance)) error {
	var header struct {
		Magic          [4]byte
		Version, Count uint32
	}
	if err := binary.Read(u.in, binary.BigEndian, &header); err != nil {
		return err
	}
	if string(header.Magic[:]) != "PACK" || header.Version != 2 && header.Version != 3 {
		return errBadPack
	}
	advance(Advance{Expected: int(header.Count)})
	for range header.Count {
		e, err := u.readEntry()
		if err != nil {
			return err
		}
		if err := u.readObject(e); err != nil {
			return err
		}
		advance(Advance{Objects: 1})
	}
	return u.resolveWaiting()
}

func (u *unpacker) readEntry() (entry, error) {
	e := entry{offset: u.source.n - int64(u.in.Buffered())}
	first, err := u.in.ReadByte()
	if err != nil {
		return e, err
	}
	e.kind, e.size = plumbing.ObjectType(first>>4&7), int64(first&15)
	if first&0x80 != 0 {
		rest, err := binary.ReadUvarint(u.in)
		if err != nil {
			return e, err
		}
		e.size |= int64(min(rest, MaxUnpacked)) << 4
	}
	switch e.kind {
	case plumbing.OFSDeltaObject:
		distance, err := gitbinary.ReadVariableWidthInt(u.in)
		e.baseOffset = e.offset - distance
		return e, err
	case plumbing.REFDeltaObject:
		_, err := io.ReadFull(u.in, e.baseID[:])
		return e, err
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
		return e, nil
	default:
		return e, errBadPack
	}
}

func (u *unpacker) readObject(e entry) (err error) {
	if u.inflater == nil {
		u.inflater, err = zlib.NewReader(u.in)
	} else {
		err = u.inflater.(zlib.Resetter).Reset(u.in, nil)
	}
	switch {
	case err != nil:
		return err
	case !e.kind.IsDelta():
		return u.store(e, e.kind, e.size, u.inflater)
	case u.batch.Has(u.baseOf(e)):
		return u.storeDelta(e, io.LimitReader(u.inflater, e.size+1))
	}
	const mostHeld = 32 << 20
	if u.held += e.size + 64; u.held > mostHeld {
		return errBadPack
	}
	data, err := io.ReadAll(io.LimitReader(u.inflater, e.size+1))
	u.waiting = append(u.waiting, waitingDelta{e, data})
	return err
}

func (u *unpacker) baseOf(e entry) plumbing.Hash {
	if e.kind == plumbing.OFSDeltaObject {
		return u.ids[e.baseOffset]
	}
	return e.baseID
}

func (u *unpacker) store(e entry, kind plumbing.ObjectType, size int64, content io.Reader) (err error) {
	// Each object also costs its place in the indexes, which bounds a flood of empty ones.
	const overhead = 256
	u.spent += size + overhead
	if u.allowed.left.Add(-size-overhead) < 0 {
		return errTooMuch
	}
	u.ids[e.offset], err = u.batch.Add(kind, size, content)
	return err
}

func (u *unpacker) storeDelta(e entry, delta io.Reader) error {
	kind, base, err := u.batch.Open(u.baseOf(e))
	if err != nil {
		return err
	}
	u.delta.Reset(delta)
	patched, size, err := patch(base, u.delta)
	if err != nil {
		return err
	}
	return u.store(e, kind, size, patched)
}

func (u *unpacker) resolveWaiting() error {
	for len(u.waiting) > 0 {
		var still []waitingDelta
		for _, w := range u.waiting {
			if !u.batch.Has(u.baseOf(w.entry)) {
				still = append(still, w)
			} else if err := u.storeDelta(w.entry, bytes.NewReader(w.data)); err != nil {
				return err
			}
		}
		if len(still) == len(u.waiting) {
			return errBadPack
		}
		slices.Reverse(still) // a chain sent backwards then takes two passes, not one per link
		u.waiting = still
	}
	return nil
}

type countingReader struct {
	r io.Reader
	n int64
}

func (c *countingReader) Read(b []byte) (int, error) {
	n, err := c.r.Read(b)
	c.n += int64(n)
	return n, err
}
