package search

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
)

// Hit is one result: a skill, with its copies and its other versions.
type Hit struct {
	// Record is the first of them that the filter lets through.
	Record
	Score float64
	// Reasons name the words that matched, by where they are, as in "name: pdf".
	Reasons   []string
	Locations []Location
}

// group is the skills that one hit stands for, by the one that scored best.
type group struct {
	skill int
	score float32
}

// best returns the highest scores, leaving out copies of a higher one, and counts all that matched.
func (r *ranking) best(scores []float32, limit int) (groups []group, matches int) {
	// A score and a number in one word sort several times faster than a pair does.
	var order []uint64
	for skill, score := range scores {
		if score > 0 && !r.refused[skill] {
			order = append(order, uint64(^math.Float32bits(score))<<32|uint64(skill))
		}
	}
	slices.Sort(order)
	seen := map[uint64]bool{}
	for i, packed := range order {
		if len(groups) == limit {
			return groups, len(groups) + len(order) - i
		}
		skill := int(uint32(packed))
		row := r.rows[skill]
		if !seen[row.text] && !seen[row.place] {
			groups = append(groups, group{skill, scores[skill]})
		}
		seen[row.text], seen[row.place] = true, true
	}
	return groups, len(groups)
}

func (r *ranking) hits(groups []group) ([]Hit, error) {
	hits := make([]Hit, len(groups))
	for i, matches := range r.evidence(groups) {
		hits[i] = Hit{Score: math.Round(float64(groups[i].score)*100) / 100, Reasons: reasons(matches)}
	}
	for i, members := range r.members(groups) {
		for _, skill := range members {
			index := sort.SearchInts(r.starts, skill+1) - 1
			record, err := r.indexes[index].Record(skill - r.starts[index])
			if err != nil {
				return nil, err
			}
			if hits[i].Locations = append(hits[i].Locations, record.Location); hits[i].Name == "" && !r.refused[skill] {
				hits[i].Record = record
			}
		}
	}
	return hits, nil
}

// members returns, for each group, the skills with its text, and the other versions of those.
func (r *ranking) members(groups []group) [][]int {
	owners := map[uint64]int{}
	var sieve [1 << 14]bool // spares nearly every skill a look in the map
	claim := func(key uint64, group int) {
		if _, taken := owners[key]; !taken {
			owners[key], sieve[key%uint64(len(sieve))] = group, true
		}
	}
	owner := func(key uint64) (int, bool) {
		if !sieve[key%uint64(len(sieve))] {
			return 0, false
		}
		group, owned := owners[key]
		return group, owned
	}
	for i, g := range groups {
		claim(r.rows[g.skill].text, i)
		claim(r.rows[g.skill].place, i)
	}
	for _, row := range r.rows {
		if group, owned := owner(row.text); owned {
			claim(row.place, group)
		}
	}
	members := make([][]int, len(groups))
	for skill, row := range r.rows {
		if group, owned := owner(row.place); owned {
			members[group] = append(members[group], skill)
		}
	}
	return members
}

// match is one of the query's words in one skill.
type match struct {
	*wanted
	field  field
	earned float32
}

// evidence returns the words that each group has, the most telling first.
func (r *ranking) evidence(groups []group) [][]match {
	places := make([]int32, len(r.rows))
	for i, g := range groups {
		places[g.skill] = int32(i) + 1
	}
	evidence := make([][]match, len(groups))
	for _, w := range r.terms {
		if w.shown == "" {
			continue
		}
		r.each(w, func(skill int, p posting) {
			if i := places[skill] - 1; i >= 0 {
				evidence[i] = append(evidence[i], match{w, p.field(), w.earns(p)})
			}
		})
	}
	for _, matches := range evidence {
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.earned, a.earned) })
	}
	return evidence
}

func reasons(matches []match) []string {
	const most = 6 // of a long task's hundreds
	var words [len(fields)][]string
	for _, m := range matches {
		if m.field != inLabel && len(words[m.field]) < most && !slices.Contains(words[m.field], m.shown) {
			words[m.field] = append(words[m.field], m.shown)
		}
	}
	var lines []string
	for in, list := range words {
		if len(list) > 0 {
			lines = append(lines, fields[in].name+": "+strings.Join(list, ", "))
		}
	}
	if len(lines) == 0 { // it is made of fillers, or is the key that the project gave it
		return []string{"name: the whole query"}
	}
	return lines
}
