package gitfetch

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/store"
)

// packed returns one entry of a pack, which declares the given size.
func packed(kind plumbing.ObjectType, size int, base, data []byte) []byte {
	entry := bytes.NewBuffer(binary.AppendUvarint([]byte{0x80 | byte(kind)<<4 | byte(size&15)}, uint64(size>>4)))
	entry.Write(base)
	w := zlib.NewWriter(entry)
	_, _ = w.Write(data)
	_ = w.Close()
	return entry.Bytes()
}

func unpackEntries(t *testing.T, entries ...[]byte) (*store.Batch, error) {
	batch, err := store.At(t.TempDir()).Objects("x").NewBatch()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(batch.Discard)
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(entries)))
	return batch, unpack(bytes.NewReader(append(header, slices.Concat(entries...)...)), batch, newAllowance(1<<20), func(Advance) {})
}

var (
	baseID = plumbing.ComputeHash(plumbing.BlobObject, []byte("hello"))
	base   = packed(plumbing.BlobObject, 5, nil, []byte("hello"))
)

func delta(instructions string) []byte {
	return packed(plumbing.REFDeltaObject, len(instructions), baseID[:], []byte(instructions))
}

func TestADeltaMayComeBeforeItsBase(t *testing.T) {
	batch, err := unpackEntries(t, delta("\x05\x06\x91\x03\x02\x01 \x90\x03"), base)
	if err != nil || !batch.Has(plumbing.ComputeHash(plumbing.BlobObject, []byte("lo hel"))) {
		t.Errorf("the patched object is not there: %v", err)
	}
}

func TestBadPacksAreRefused(t *testing.T) {
	for name, entry := range map[string][]byte{
		"longer than declared":  packed(plumbing.BlobObject, 1, nil, make([]byte, 1<<16)),
		"shorter than declared": packed(plumbing.BlobObject, 9, nil, []byte("x")),
		"of no known type":      packed(5, 1, nil, []byte("x")),
		"a base never sent":     packed(plumbing.REFDeltaObject, 2, make([]byte, 20), []byte("\x00\x00")),
		"a copy past the base":  delta("\x05\x06\x90\x06"),
		"a wrong base size":     delta("\x04\x01\x90\x01"),
		"a wrong result size":   delta("\x05\x01\x90\x05"),
		"cut short":             base[:len(base)-6],
	} {
		if _, err := unpackEntries(t, base, entry); err == nil {
			t.Errorf("an object that is %s was accepted", name)
		}
	}
}

func TestSizesAreRefusedBeforeInflating(t *testing.T) {
	for _, entry := range [][]byte{packed(plumbing.BlobObject, 1<<30, nil, nil), delta("\x05\xff\xff\xff\xff\x7f")} {
		if _, err := unpackEntries(t, base, entry); !errors.Is(err, errTooMuch) {
			t.Errorf("got %v", err)
		}
	}
}
