package lessons

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// Pair is two similar lessons of different owners, which belong one layer up.
type Pair struct {
	Profession string     `json:"profession"`
	Competence string     `json:"competence"`
	FromLayer  lock.Layer `json:"from_layer"`
	ToLayer    lock.Layer `json:"to_layer"`
	Similarity float64    `json:"similarity"`
	Evidence   []Evidence `json:"evidence"`
	// PromotedFrom is that key of the lesson to propose.
	PromotedFrom []store.Digest `json:"promoted_from"`
}

// Evidence is one lesson of a Pair.
type Evidence struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Owner string `json:"owner"`
	Provenance
}

// alike is lower than the bar for a duplicate: these titles were written by people who never met.
const alike = 0.5

// owner is the project or organisation that learnt the lesson.
func (b *Block) owner() string {
	if named := strings.Trim(b.Customer+"/"+b.Project, "/"); named != "" && b.Layer == lock.Customer {
		return named
	} else if b.Layer == lock.Customer {
		return b.ID[:strings.LastIndex(strings.ToLower(b.ID), "/lessons/")]
	}
	return b.Provenance.Provider
}

// candidate is a block among those of its competence.
type candidate struct {
	*Block
	words           int // how many
	owner, customer int // which
	// covered is set if a lower layer says the same already.
	covered bool
	best    int
	score   float64
}

// Suggest pairs each lesson with the one most like it from another owner, the closest pairs first.
func Suggest(blocks []Block) (pairs []Pair) {
	groups, promoted := map[[2]string][]candidate{}, map[string]lock.Layer{}
	for _, b := range blocks {
		for _, from := range b.PromotedFrom {
			promoted[from] = min(cmp.Or(promoted[from], b.Layer), b.Layer)
		}
	}
	for i := range blocks {
		b := &blocks[i]
		about, to := [2]string{b.Profession, subject(b.Competence)}, cmp.Or(promoted[string(b.Provenance.Digest)], promoted[b.ID], b.Layer)
		groups[about] = append(groups[about], candidate{Block: b, covered: to < b.Layer || b.Layer == lock.Community})
	}
	for _, group := range groups {
		match(group)
		for i, c := range group {
			if mutual := group[c.best].best == i && group[c.best].score > 0; c.score > 0 && (!mutual || i < c.best) {
				pairs = append(pairs, pairOf(c.score, c.Block, group[c.best].Block))
			}
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), strings.Compare(a.Evidence[0].ID, b.Evidence[0].ID))
	})
	return pairs
}

// match compares each candidate with the earlier ones that share a word of its title. Lower layers
// go first, so that whether one is covered is known before it can be anyone's best.
func match(group []candidate) {
	slices.SortStableFunc(group, func(a, b candidate) int { return int(a.Layer - b.Layer) })
	holders, owners, shared := map[string][]int32{}, map[string]int{}, make([]uint16, len(group))
	number := func(name string) int {
		name = search.Fold(name)
		owners[name] = cmp.Or(owners[name], len(owners)+1)
		return owners[name]
	}
	first := 0 // of this layer
	for i := range group {
		c, words := &group[i], setOf(search.Stems(group[i].Title))
		c.words, c.owner, c.customer = len(words), number(c.Block.owner()), number(c.Customer)
		if group[first].Layer < c.Layer {
			first = i
		}
		for _, word := range words {
			for _, j := range holders[word] {
				shared[j]++
			}
			holders[word] = append(holders[word], int32(i))
		}
		for j, count := range shared[:i] {
			if 2*int(count) < c.words || c.covered {
				continue
			}
			switch other, score := &group[j], likeness(int(count), c.words, group[j].words); {
			case score < alike:
			case j < first:
				c.covered = true
			case !other.covered && other.owner != c.owner && other.owner != c.customer && other.customer != c.owner:
				c.consider(j, score)
				other.consider(i, score)
			}
		}
		clear(shared[:i])
	}
}

func (c *candidate) consider(other int, score float64) {
	if score > c.score {
		c.best, c.score = other, score
	}
}

func pairOf(score float64, a, b *Block) Pair {
	p := Pair{Profession: a.Profession, Competence: a.Competence, FromLayer: a.Layer, ToLayer: a.Layer - 1, Similarity: rounded(score)}
	for _, block := range []*Block{a, b} {
		p.Evidence = append(p.Evidence, Evidence{block.ID, block.Title, block.owner(), block.Provenance})
		p.PromotedFrom = append(p.PromotedFrom, block.Provenance.Digest)
	}
	return p
}

func rounded(score float64) float64 { return math.Round(score*100) / 100 }
