package search

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
)

// Entry is a skill to be indexed.
type Entry struct {
	Location Location
	// Stamp changes whenever what Read returns does.
	Stamp string
	// Read is called, on any goroutine, only if the index does not have the stamp yet.
	// If it fails, the entry becomes a Problem, unless with ErrUnlisted.
	Read func() (*Document, error)
	// Releases, if set, gives the location's, which may depend on what the skill declares.
	Releases func(Card) []Release
}

// ErrUnlisted leaves out a skill that is sound, but not to be found by searching.
var ErrUnlisted = errors.New("the skill is not listed")

// Contents are what an index is made of.
type Contents struct {
	Edition
	Entries []Entry
	// Problems are the folders already known to be unreadable.
	Problems []Problem
}

// Update returns the index of the contents, which it keeps in the cache under a name. What
// the previous index, which may be nil, already has is not read again.
func Update(ctx context.Context, cache *store.Cache, name string, previous *Index, contents Contents) (*Index, error) {
	if len(contents.Entries) > maxSkills {
		return nil, fault.New(fault.LimitExceeded, "%s has more than the limit of 262,144 skills in one index", name)
	}
	b := &builder{Contents: contents, cache: cache, previous: previous, skills: make([]built, len(contents.Entries))}
	defer b.discard()
	x, err := b.build(ctx, name)
	if errors.Is(err, store.ErrDamaged) && previous != nil {
		return Update(ctx, cache, name, nil, contents)
	}
	return x, err
}

type builder struct {
	Contents
	cache    *store.Cache
	previous *Index
	skills   []built // by entry

	mu      sync.Mutex
	runs    []run
	writers []*store.BlockWriter
}

// built is an entry on its way into the index.
type built struct {
	stamp  stamp
	former int   // its number in the previous index, or -1
	card   *Card // nil until it is read, from its files or from the previous index
	row    row
	err    error
}

type stamp [16]byte

// run is postings that wait to be merged. They wait on disk, so that memory does not grow
// with the text. Its skills' numbers are those that renumber takes, which gives -1 to drop one.
type run struct {
	blocks   *store.Blocks
	split    int
	renumber []int
}

func (b *builder) build(ctx context.Context, name string) (*Index, error) {
	unread, err := b.recognise()
	if err != nil {
		return nil, err
	}
	if err := b.readAll(ctx, unread); err != nil {
		return nil, err
	}
	b.Problems = slices.Clone(b.Problems)
	for i, s := range b.skills {
		if s.err != nil && !errors.Is(s.err, ErrUnlisted) {
			b.Problems = append(b.Problems, ProblemAt(b.Entries[i].Location.Path, s.err))
		}
	}
	fingerprint := b.fingerprint()
	if b.previous != nil && b.previous.Fingerprint == fingerprint {
		return b.previous, nil
	}
	return b.write(name, fingerprint)
}

// ProblemAt describes why the skill in a folder could not be read.
func ProblemAt(path string, err error) Problem {
	failure := fault.List(err)[0]
	return Problem{path, failure.Code, failure.Headline()}
}

// recognise finds the entries in the previous index, and returns the others.
func (b *builder) recognise() (unread []int, err error) {
	known := map[stamp][]int{}
	if b.previous != nil {
		stamps, err := b.previous.last(stampsBlock)
		if err != nil || len(stamps) != b.previous.Count*len(stamp{}) {
			return nil, store.ErrDamaged
		}
		for i := range b.previous.Count {
			s := stamp(stamps[i*len(stamp{}):])
			known[s] = append(known[s], i)
		}
	}
	for i, entry := range b.Entries {
		sum := sha256.Sum256([]byte(entry.Stamp))
		s := built{stamp: stamp(sum[:]), former: -1}
		if numbers := known[s.stamp]; len(numbers) > 0 {
			s.former, known[s.stamp] = numbers[0], numbers[1:]
		} else {
			unread = append(unread, i)
		}
		b.skills[i] = s
	}
	return unread, nil
}

func (b *builder) readAll(ctx context.Context, entries []int) error {
	const mostWorkers, runLength = 4, 192 << 10
	var next atomic.Int64
	var group errgroup.Group
	for range min(runtime.GOMAXPROCS(0), mostWorkers, len(entries)) {
		group.Go(func() error {
			w, pending := weigher{lexicon: new(lexicon), places: map[term]int32{}}, &partitions{}
			for i := int(next.Add(1)) - 1; i < len(entries) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if b.read(entries[i], &w, pending); pending.count > runLength {
					if err := b.spill(pending); err != nil {
						return err
					}
				}
			}
			return errors.Join(context.Cause(ctx), b.spill(pending))
		})
	}
	return group.Wait()
}

// partitions are encoded postings.
type partitions struct {
	blocks [1 << partitionBits][]byte
	count  int
}

func (p *partitions) add(t term, skill int, in field, strength int) {
	block := &p.blocks[t.partition()]
	*block = binary.LittleEndian.AppendUint64(*block, uint64(postingOf(t, skill, in, strength)))
	p.count++
}

func (b *builder) read(entry int, w *weigher, pending *partitions) {
	s := &b.skills[entry]
	d, err := b.Entries[entry].Read()
	if s.err = err; err != nil {
		return
	}
	terms, nameWords := w.weigh(d)
	s.card, s.row = new(d.Card), row{text: d.fingerprint(), nameWords: uint8(nameWords)}
	for _, t := range terms {
		pending.add(t.term, entry, t.field, max(int(fullStrength*t.weight/(saturation+t.weight)), 1))
	}
}

func (b *builder) spill(pending *partitions) error {
	if pending.count == 0 {
		return nil
	}
	w := b.cache.NewBlocks()
	for i, block := range pending.blocks {
		w.Add(block)
		pending.blocks[i] = block[:0]
	}
	blocks, err := w.Finish()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.runs, b.writers, pending.count = append(b.runs, run{blocks: blocks}), append(b.writers, w), 0
	return err
}

func (b *builder) discard() {
	for _, w := range b.writers {
		w.Discard()
	}
}

func (b *builder) fingerprint() store.Digest {
	hash := sha256.New()
	encoder := json.NewEncoder(hash) // plain data always encodes, and a hash never fails
	_ = encoder.Encode(b.Problems)
	_ = encoder.Encode(b.Edition)
	for i := range b.skills {
		_, _ = hash.Write(b.skills[i].stamp[:])
		_ = encoder.Encode(&b.Entries[i].Location)
	}
	return store.DigestOf(hash.Sum(nil))
}

func (b *builder) write(name string, fingerprint store.Digest) (*Index, error) {
	records, err := b.number()
	if err != nil {
		return nil, err
	}
	labels := &partitions{}
	for number, r := range records {
		for _, label := range r.labels() {
			labels.add(label.term(), number, inLabel, 0)
		}
	}
	w := b.cache.NewBlocks()
	b.writers = append(b.writers, w)
	// A typical skill has a thousand terms, so this leaves a few hundred postings to a block.
	split := max(bits.Len(uint(len(records)))-6, 0)
	if err := merge(w, b.runs, labels, split); err != nil {
		return nil, err
	}
	var stamps, names, rows []byte
	for number, s := range slices.DeleteFunc(b.skills, func(s built) bool { return s.err != nil }) {
		r := records[number]
		w.Add(encode(r))
		s.row.place = uint64(termOf(r.Location.Provider + ":" + r.Location.Path))
		stamps, rows = append(stamps, s.stamp[:]...), s.row.appendTo(rows)
		names = append(append(names, r.Name...), '\n')
	}
	for _, block := range [][]byte{encode(b.Problems), stamps, names, rows, encode(header{b.Edition, format, len(records), split, fingerprint})} {
		w.Add(block)
	}
	blocks, err := w.Keep(name)
	if err != nil {
		return nil, err
	}
	return open(blocks)
}

// number gives the readable entries their numbers, tells the runs, and returns the records.
func (b *builder) number() ([]Record, error) {
	var records []Record
	var byFormer []int
	if b.previous != nil {
		byFormer = slices.Repeat([]int{-1}, b.previous.Count)
	}
	byEntry := make([]int, len(b.skills))
	for i := range b.skills {
		s := &b.skills[i]
		if s.former >= 0 {
			old, err := b.previous.Record(s.former)
			if err != nil {
				return nil, err
			}
			s.card, s.row, byFormer[s.former] = &old.Card, b.previous.row(s.former), len(records)
		}
		if s.err != nil {
			continue
		}
		entry := b.Entries[i]
		if entry.Releases != nil {
			entry.Location.Releases = entry.Releases(*s.card)
		}
		byEntry[i], records = len(records), append(records, Record{*s.card, entry.Location})
	}
	for i := range b.runs {
		b.runs[i].renumber = byEntry
	}
	if b.previous != nil {
		b.runs = append(b.runs, run{b.previous.blocks, b.previous.Split, byFormer})
	}
	return records, nil
}

// merge writes the postings of the runs, and the new labels in place of any old ones.
func merge(w *store.BlockWriter, runs []run, labels *partitions, split int) (err error) {
	var block []byte
	pieces := make([][]byte, 1<<split)
	place := func(p posting) {
		piece := &pieces[uint64(p.key())>>(32-split)]
		*piece = binary.LittleEndian.AppendUint64(*piece, uint64(p))
	}
	for partition, fresh := range labels.blocks {
		for ; len(fresh) > 0; fresh = fresh[postingSize:] {
			place(posting(binary.LittleEndian.Uint64(fresh)))
		}
		for _, r := range runs {
			for i := range 1 << r.split {
				if block, err = r.blocks.Read(partition<<r.split+i, block); err != nil {
					return err
				}
				for b := block; len(b) >= postingSize; b = b[postingSize:] {
					p := posting(binary.LittleEndian.Uint64(b))
					if p.field() != inLabel && p.skill() < len(r.renumber) && r.renumber[p.skill()] >= 0 {
						place(p.renumbered(r.renumber[p.skill()]))
					}
				}
			}
		}
		for i, piece := range pieces {
			w.Add(piece)
			pieces[i] = piece[:0]
		}
	}
	return nil
}

func encode[T any](value T) []byte {
	data, _ := json.Marshal(value) // plain data always encodes
	return data
}
