package search

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/skillmoor/skillmoor/internal/store"
)

// One block is changed and sealed again, so that its checksum does not stand between the change and the parser.
func FuzzIndex(f *testing.F) {
	cache := store.At(f.TempDir())
	contents := entriesOf(samples, new(atomic.Int64))
	sound, err := Update(f.Context(), cache, "sound", nil, contents)
	if err != nil {
		f.Fatal(err)
	}
	for block := range uint16(problemsBlock + len(samples)) {
		f.Add(block, uint16(3), []byte("9\n"), "merge pdf, then deploy kubernets")
	}
	f.Fuzz(func(t *testing.T, fromEnd, at uint16, patch []byte, query string) {
		w := cache.NewBlocks()
		defer w.Discard()
		for i, count := 0, sound.blocks.Len(); i < count; i++ {
			block, _ := sound.blocks.Read(i, nil)
			if start := min(int(at), len(block)); i == count-1-int(fromEnd)%count {
				block = slices.Concat(block[:start], patch, block[min(start+len(patch), len(block)):])
			}
			w.Add(block)
		}
		blocks, err := w.Finish()
		if err != nil {
			t.Fatal(err)
		}
		x, err := open(blocks)
		if err == nil && CheckQuery(query) == nil {
			_, _, searchErr := Search([]*Index{x}, query, Filter{}, 5)
			_, adviceErr := Recommend([]*Index{x}, query, Filter{}, 2, 2)
			err = errors.Join(searchErr, adviceErr)
		}
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			t.Error(err)
		}
	})
}

func FuzzText(f *testing.F) {
	for _, s := range samples {
		f.Add(s.description + s.body)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, word := range slices.Concat(Words(text), Stems(text)) {
			if word == "" {
				t.Errorf("%q has an empty word", text)
			}
		}
	})
}
