package gitfetch

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/skillmoor/skillmoor/internal/store"
)

func packets(lines ...string) []byte {
	var m message
	for _, line := range lines {
		m.line(line)
	}
	m.flush()
	return m.Bytes()
}

// Whatever a server says, reading it ends, within the allowance and with no ref that git would refuse.
func FuzzWire(f *testing.F) {
	id, pack := baseID.String(), slices.Concat([]byte("PACK\x00\x00\x00\x02\x00\x00\x00\x02"), base, delta("\x05\x02\x90\x02"))
	f.Add(packets("version 2", "fetch=shallow filter"))
	f.Add(packets(id+" HEAD\x00symref=HEAD:refs/heads/main shallow", id+" refs/heads/main", id+" refs/tags/v1^{}"))
	f.Add(packets(id+" HEAD symref-target:refs/heads/main", id+" refs/tags/v1 peeled:"+id))
	f.Add(packets("packfile", "\x01"+string(pack)))
	f.Add(packets("unpack ok", "ng refs/heads/b no"))
	f.Add(pack)
	f.Add([]byte("tree " + id + "\nparent " + id + "\nauthor"))
	f.Add([]byte("100644 a\x00" + string(baseID[:])))
	objects := store.At(f.TempDir()).Objects("x")
	f.Fuzz(func(t *testing.T, data []byte) {
		in := func() *bufio.Reader { return bufio.NewReader(bytes.NewReader(data)) }
		refs, _ := readRefList(in())
		if g, err := readGreeting(in()); err == nil {
			refs = g.refs
		}
		for name := range refs.Branches {
			if name == "" || strings.ContainsAny(name, "\n\x00") {
				t.Errorf("there is a branch %q", name)
			}
		}
		_, _ = ParseCommit(data)
		_, _ = ParseTree(data)
		_, _ = ParsePointer(baseID, data)
		_ = (&creation{branch: "b", banded: len(data)%2 == 0}).report(in())
		pack, err := findPack(in())
		if err != nil {
			return
		}
		batch, err := objects.NewBatch()
		if err != nil {
			t.Fatal(err)
		}
		defer batch.Discard()
		if allowed := newAllowance(1 << 16); unpack(pack, batch, allowed, func(Advance) {}) == nil && allowed.left.Load() < 0 {
			t.Error("more than the allowance was unpacked")
		}
	})
}

func FuzzDeltaAgreesWithGoGit(f *testing.F) {
	f.Add([]byte("hello"), []byte("\x05\x06\x91\x03\x02\x01 \x90\x03"))
	f.Fuzz(func(t *testing.T, base, delta []byte) {
		patched, size, err := patch(io.NewSectionReader(bytes.NewReader(base), 0, int64(len(base))), bufio.NewReader(bytes.NewReader(delta)))
		if err != nil || size > 1<<20 {
			return
		}
		got, err := io.ReadAll(io.LimitReader(patched, size+1))
		if err != nil || int64(len(got)) != size {
			return
		}
		if want, err := packfile.PatchDelta(base, delta); err == nil && !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
