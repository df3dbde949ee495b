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
func (r *ranking) best(limit int) (groups []group, matches int) {
	for keep := 4 * limit; ; keep *= 8 {
		top, matches := r.top(keep)
		seen := map[uint64]bool{}
		groups = groups[:0]
		for i, g := range top {
			if len(groups) == limit {
				return groups, len(groups) + matches - i
			}
			row := r.rows[g.skill]
			if !seen[row.text] && !seen[row.place] {
				groups = append(groups, g)
			}
			seen[row.text], seen[row.place] = true, true
		}
		if len(top) == matches {
			return groups, len(groups)
		}
	}
}

// top returns the highest scores in order, without sorting the thousands below them.
func (r *ranking) top(keep int) (top []group, matches int) {
	var floor float32
	trim := func() {
		slices.SortFunc(top, func(a, b group) int { return cmp.Or(cmp.Compare(b.score, a.score), a.skill-b.skill) })
		if len(top) > keep {
			top, floor = top[:keep], top[keep-1].score
		}
	}
	for skill, score := range r.scores {
		if score == 0 || r.refused[skill] {
			continue
		}
		if matches++; score > floor {
			if top = append(top, group{skill, score}); len(top) == 2*keep {
				trim()
			}
		}
	}
	trim()
	return top, matches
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
				if r.rows[skill].text != r.rows[groups[i].skill].text {
					hits[i].Reasons = append([]string{"matched best in another version of it"}, hits[i].Reasons...)
				}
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
	places := zeroed(&r.places, len(r.rows))
	for i, g := range groups {
		places[g.skill] = int32(i) + 1
	}
	evidence := make([][]match, len(groups))
	for _, w := range r.terms {
		if w.shown == "" {
			continue
		}
		for index, postings := range w.postings {
			places := places[r.starts[index]:]
			for _, p := range postings {
				if i := places[p.skill()] - 1; i >= 0 {
					evidence[i] = append(evidence[i], match{w, p.field(), w.earns(p)})
				}
			}
		}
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
