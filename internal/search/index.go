package search

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// format names the layout, and how text becomes postings. An index in another is built anew.
const format = 2

// Index is the searchable form of some skills. It is safe for concurrent use. Any method
// may return store.ErrDamaged, and the index must then be built again.
//
// It is a file of blocks, of which a search reads one for each term and each result:
//
//	postings, in blocks that the top bits of a term select
//	one Record for each skill
//	the blocks named below, of which the header is last
type Index struct {
	header
	blocks     *store.Blocks
	rows       []byte
	vocabulary func() (vocabulary, error)
}

// The last blocks, counted from the end.
const (
	headerBlock   = iota + 1
	rowsBlock     // a row for each skill
	namesBlock    // each skill's name, on a line
	stampsBlock   // a hash of each skill's Entry.Stamp
	problemsBlock // the skills that could not be read
)

type header struct {
	Edition
	Format int
	Count  int
	// Split is how many bits of a term, after those of its partition, select its block.
	Split int
	// Fingerprint covers everything that the index was built from.
	Fingerprint store.Digest
}

// Edition says what state of a provider an index shows.
type Edition struct {
	// Stamp changes whenever the entries would.
	Stamp       string
	Revision    string
	RefreshedAt time.Time
}

// Origin is the kind of place that a skill was found in.
type Origin string

// The origins, from the one that an agent should prefer.
const (
	Locked    Origin = "locked"
	Installed Origin = "installed" // in an agent folder, by other means
	Catalog   Origin = "catalog"
)

// Location is one place that holds a skill.
type Location struct {
	Origin   Origin `json:"origin"`
	Ref      string `json:"ref"`
	Provider string `json:"provider,omitempty"`
	// Path is the folder: in the provider's repository, in the project, or else absolute.
	Path string `json:"path"`
	// Key is its name in the lock, and Inactive is set if it was deactivated there.
	Key      string `json:"key,omitempty"`
	Inactive bool   `json:"inactive,omitempty"`
	// Folders are where a locked skill is installed.
	Folders []string `json:"folders,omitempty"`
	// Releases are the version that is locked, or else the best one on each channel, the default first.
	Releases []Release `json:"releases,omitempty"`
}

// Release is a version, and what its provider says of it.
type Release struct {
	// Version is empty where the skill's own label is all there is.
	Version string     `json:"version,omitempty"`
	Channel string     `json:"channel"`
	Status  string     `json:"status"`
	Trust   lock.Trust `json:"trust"`
}

// Record is one skill in one place.
type Record struct {
	Card
	Location Location
}

// Problem is a folder whose skill could not be read.
type Problem struct {
	Path   string     `json:"path"`
	Code   fault.Code `json:"code"`
	Reason string     `json:"reason"`
}

// A posting says that a skill has a term, in 64 bits: 32 of the term, the skill's number,
// the most telling field that has the term, and how much of what the term can earn it does.
type posting uint64

const (
	partitionBits                      = 8 // of the term, before the 32 that a posting holds
	skillBits, fieldBits, strengthBits = 18, 3, 11

	postingSize  = 8
	fullStrength = 1<<strengthBits - 1
	skillShift   = fieldBits + strengthBits
	maxSkills    = 1 << skillBits
)

func (t term) partition() int { return int(t >> (64 - partitionBits)) }
func (t term) key() uint32    { return uint32(t >> (32 - partitionBits)) }

func postingOf(t term, skill int, in field, strength int) posting {
	return posting(t.key())<<32 | posting(skill)<<skillShift | posting(in)<<strengthBits | posting(strength)
}

func (p posting) key() uint32   { return uint32(p >> 32) }
func (p posting) skill() int    { return int(uint32(p) >> skillShift) }
func (p posting) field() field  { return field(p >> strengthBits & (1<<fieldBits - 1)) }
func (p posting) strength() int { return int(p & fullStrength) }

func (p posting) renumbered(skill int) posting {
	return p&^((maxSkills-1)<<skillShift) | posting(skill)<<skillShift
}

// row is what ranking needs of every skill. Skills with the same text, or the same place,
// are one result.
type row struct {
	text, place uint64
	nameWords   uint8
}

const rowSize = 17

func (r row) appendTo(b []byte) []byte {
	return append(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, r.text), r.place), r.nameWords)
}

func (x *Index) row(skill int) row {
	b := x.rows[skill*rowSize:][:rowSize]
	return row{binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:]), b[16]}
}

// Open returns the index that the cache keeps under a name, or nil if it has no usable one.
func Open(cache *store.Cache, name string) *Index {
	blocks, err := cache.Index(name)
	if err != nil {
		return nil
	}
	x, _ := open(blocks)
	return x
}

func open(blocks *store.Blocks) (_ *Index, err error) {
	x := &Index{blocks: blocks}
	if x.header, err = decode[header](x.last(headerBlock)); err != nil {
		return nil, err
	}
	if x.Format != format || x.Count < 0 || x.Split < 0 || x.Split > 24 || blocks.Len() != x.firstRecord()+x.Count+problemsBlock {
		return nil, store.ErrDamaged
	}
	if x.rows, err = x.last(rowsBlock); err != nil || len(x.rows) != x.Count*rowSize {
		return nil, store.ErrDamaged
	}
	x.vocabulary = sync.OnceValues(func() (vocabulary, error) {
		names, err := x.last(namesBlock)
		return vocabularyOf(string(names)), err
	})
	return x, nil
}

func (x *Index) last(block int) ([]byte, error) { return x.blocks.Read(x.blocks.Len()-block, nil) }
func (x *Index) firstRecord() int               { return 1 << (partitionBits + x.Split) }

func decode[T any](block []byte, err error) (value T, _ error) {
	if err != nil || json.Unmarshal(block, &value) != nil {
		return value, store.ErrDamaged
	}
	return value, nil
}

// Record returns one of the index's Count skills.
func (x *Index) Record(skill int) (Record, error) {
	return decode[Record](x.blocks.Read(x.firstRecord()+skill, nil))
}

// Text returns a number that is equal for skills with the same text.
func (x *Index) Text(skill int) uint64 { return x.row(skill).text }

// Problems returns the folders that are not in the index because they could not be read.
func (x *Index) Problems() ([]Problem, error) { return decode[[]Problem](x.last(problemsBlock)) }

// lookUp returns a term's postings, which it appends to those in the scratch.
func (x *Index) lookUp(t term, s *scratch) (_ []posting, err error) {
	if s.block, err = x.blocks.Read(int(t>>(64-partitionBits-x.Split)), s.block); err != nil {
		return nil, err
	}
	all, start, key := s.postings, len(s.postings), t.key()
	for b := s.block; len(b) >= postingSize; b = b[postingSize:] {
		if p := posting(binary.LittleEndian.Uint64(b)); p.key() == key && p.skill() < x.Count {
			all = append(all, p)
		}
	}
	s.postings = all
	return all[start:], nil
}

// Label is something that a search can be limited to.
type Label struct{ Facet, Value string }

// The facets.
const (
	ByName       = "name"
	ByKind       = "kind"
	ByCapability = "capability"
	ByRuntime    = "runtime" // its value is empty for a skill that names none
	ByProvider   = "provider"
	ByChannel    = "channel"
	ByTrust      = "trust"
)

func (l Label) term() term { return termOf(l.Facet + "=" + strings.ToLower(l.Value)) }

func (r Record) labels() []Label {
	labels := []Label{{ByName, r.Name}, {ByKind, string(r.Kind)}, {ByProvider, r.Location.Provider}}
	if r.Location.Key != "" && !strings.EqualFold(r.Location.Key, r.Name) {
		labels = append(labels, Label{ByName, r.Location.Key})
	}
	for _, capability := range r.Capabilities {
		labels = append(labels, Label{ByCapability, capability})
	}
	for _, runtime := range r.Runtimes {
		labels = append(labels, Label{ByRuntime, runtime})
	}
	if len(r.Runtimes) == 0 {
		labels = append(labels, Label{Facet: ByRuntime})
	}
	for _, release := range r.Location.Releases {
		labels = append(labels, Label{ByChannel, release.Channel}, Label{ByTrust, string(release.Trust)})
	}
	return labels
}

// Labelled returns the numbers of the skills that have a label.
func (x *Index) Labelled(label Label) ([]int, error) {
	postings, err := x.lookUp(label.term(), &scratch{})
	skills := make([]int, len(postings))
	for i, p := range postings {
		skills[i] = p.skill()
	}
	return slices.Compact(skills), err
}
