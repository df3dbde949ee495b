package search

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/skill"
)

// Filter limits a search to the skills that have a label from each item of All, and
// whose text none with a label from None has.
type Filter struct {
	All  [][]Label
	None []Label
}

// Search returns the best skills of some indexes for a query, and how many matched at all.
// Where scores are equal, an earlier index comes first.
func Search(indexes []*Index, text string, filter Filter, limit int) (hits []Hit, matches int, err error) {
	r, err := rank(indexes, text, filter)
	if err != nil {
		return nil, 0, err
	}
	defer r.release()
	groups, matches := r.best(limit)
	hits, err = r.hits(groups)
	return hits, matches, err
}

// ranking is a query, looked up in some indexes. Their skills are numbered one after another.
type ranking struct {
	*query
	*scratch
	indexes []*Index
	starts  []int // the number of each index's first skill
}

// scratch is memory that one search passes on to the next. A server would otherwise spend
// its slowest answers on collecting it.
type scratch struct {
	block    []byte
	postings []posting

	// By skill:
	rows          []row
	refused       []bool // by the filter
	scores, gains []float32
	names         []named
	places        []int32
}

// named is how much of a skill's name a query has.
type named struct{ rarity, words float32 }

func zeroed[T any](memory *[]T, length int) []T {
	*memory = slices.Grow((*memory)[:0], length)[:length]
	clear(*memory)
	return *memory
}

// scratches is not a sync.Pool, which every collection empties.
var scratches = make(chan *scratch, 2)

func newScratch() *scratch {
	select {
	case s := <-scratches:
		return s
	default:
		return &scratch{}
	}
}

func (r *ranking) release() {
	r.postings, r.rows = r.postings[:0], r.rows[:0]
	select {
	case scratches <- r.scratch:
	default:
	}
}

func rank(indexes []*Index, text string, filter Filter) (*ranking, error) {
	if err := CheckQuery(text); err != nil {
		return nil, err
	}
	r := &ranking{query: parse(text), scratch: newScratch(), indexes: indexes}
	for _, x := range indexes {
		r.starts, r.rows = append(r.starts, len(r.rows)), slices.Grow(r.rows, x.Count)
		for i := range x.Count {
			r.rows = append(r.rows, x.row(i))
		}
	}
	if err := cmp.Or(r.lookUpAll(), r.forgiveTypos(), r.applyFilter(filter)); err != nil {
		return nil, err
	}
	r.score()
	r.favourCoverage()
	return r, r.favourName(text)
}

// lookUpAll finds the postings of each term that does not have them yet.
func (r *ranking) lookUpAll() error {
	for _, w := range r.terms {
		if w.postings == nil {
			if err := r.lookUp(w); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *ranking) lookUp(w *wanted) (err error) {
	having := 0
	w.postings = make([][]posting, len(r.indexes))
	for i, x := range r.indexes {
		if w.postings[i], err = x.lookUp(w.term, r.scratch); err != nil {
			return err
		}
		having += len(w.postings[i])
	}
	// Among a handful of skills every word is common, or rare, by chance.
	const fewest = 20
	w.weigh(having, max(len(r.rows), fewest, having))
	return nil
}

// each visits the skills that have a term.
func (r *ranking) each(w *wanted, visit func(skill int, p posting)) {
	for i, postings := range w.postings {
		start := r.starts[i]
		for _, p := range postings {
			visit(start+p.skill(), p)
		}
	}
}

func (r *ranking) applyFilter(filter Filter) error {
	zeroed(&r.refused, len(r.rows))
	banned := map[uint64]bool{}
	for _, label := range filter.None {
		if err := r.eachLabelled(label, func(skill int) { banned[r.rows[skill].text] = true }); err != nil {
			return err
		}
	}
	for skill := 0; skill < len(r.rows) && len(banned) > 0; skill++ {
		r.refused[skill] = banned[r.rows[skill].text]
	}
	for _, labels := range filter.All {
		passed := make([]bool, len(r.rows))
		for _, label := range labels {
			if err := r.eachLabelled(label, func(skill int) { passed[skill] = true }); err != nil {
				return err
			}
		}
		for skill, ok := range passed {
			r.refused[skill] = r.refused[skill] || !ok
		}
	}
	return nil
}

func (r *ranking) eachLabelled(label Label, visit func(skill int)) error {
	w := &wanted{term: label.term()}
	err := r.lookUp(w)
	r.each(w, func(skill int, _ posting) { visit(skill) })
	return err
}

func (w *wanted) earns(p posting) float32 {
	return float32(w.weight * float32(p.strength()) * (1.0 / fullStrength))
}

// score sums what each term earns, and adds a bonus for a name that the query spells out.
func (r *ranking) score() {
	names := zeroed(&r.names, len(r.rows))
	zeroed(&r.scores, len(r.rows))
	for _, w := range r.terms {
		for i, postings := range w.postings {
			scores, names := r.scores[r.starts[i]:], names[r.starts[i]:]
			for _, p := range postings {
				if scores[p.skill()] += w.earns(p); p.field() == inName && w.shown != "" {
					names[p.skill()].rarity += w.rarity
					names[p.skill()].words++
				}
			}
		}
	}
	// The bonus grows with the query, as the scores that it has to tell apart do.
	const bonusPerTerm = 0.004
	bonus := bonusPerTerm * float32(len(r.terms))
	for skill, name := range names {
		if name.words > 0 {
			part := min(name.words/float32(r.rows[skill].nameWords), 1)
			r.scores[skill] += float32(bonus * name.rarity * part * part)
		}
	}
}

// favourCoverage marks down the skills that lack some of a short query's words: whoever
// types a few words means every one of them.
func (r *ranking) favourCoverage() {
	if !r.isShort() {
		return
	}
	typed := map[term]int32{}
	had := zeroed(&r.places, len(r.rows))
	for _, w := range r.terms {
		if w.shown == "" || !slices.ContainsFunc(w.postings, func(list []posting) bool { return len(list) > 0 }) {
			continue
		}
		if typed[w.typed] == 0 {
			typed[w.typed] = 1 << len(typed)
		}
		bit := typed[w.typed]
		r.each(w, func(skill int, _ posting) { had[skill] |= bit })
	}
	for skill, words := range had {
		if words != 0 {
			r.scores[skill] *= float32(bits.OnesCount32(uint32(words))) / float32(len(typed))
		}
	}
}

// favourName puts first the skills whose name the whole query is.
func (r *ranking) favourName(text string) error {
	const longestName = 200
	if len(text) > longestName || len(r.scores) == 0 || strings.ContainsAny(text, "+#") { // C# is not the skill c
		return nil
	}
	lead := slices.Max(r.scores)
	return r.eachLabelled(Label{ByName, skill.LegalName(text)}, func(skill int) { r.scores[skill] += max(lead/2, lead-r.scores[skill]) + 0.01 })
}
