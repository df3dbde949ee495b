package search

import (
	"slices"
)

// Advice is the skills that could serve a task.
type Advice struct {
	// Intent is empty where the task does not make it clear.
	Intent Intent
	// Primary are the best, and those nearly as good. Each says of itself that it is about the task.
	Primary []Hit
	// Complementary are about words of the task that none before them is about.
	Complementary []Complement
	Additional    []Hit
}

// Complement is a skill, and the words of the task that it adds.
type Complement struct {
	Hit
	Covers []string
}

// What a skill must score, as a part of the best one's score, to be primary or complementary.
const primaryShare, complementShare = 0.75, 0.2

// Recommend returns at most the given numbers of primary skills, and of all the others together.
func Recommend(indexes []*Index, task string, filter Filter, primaries, others int) (*Advice, error) {
	r, err := rank(indexes, task, filter)
	if err != nil {
		return nil, err
	}
	defer r.release()
	ranked, _ := r.best(primaries + others)
	a := adviser{ranking: r, covered: map[term]bool{}}
	for i, matches := range r.evidence(ranked) {
		declared := slices.ContainsFunc(matches, func(m match) bool { return m.field.declares() })
		if declared && len(a.chosen) < primaries && ranked[i].score >= primaryShare*ranked[0].score && a.isAlternative(matches) {
			a.choose(ranked[i], matches)
		}
	}
	primaries = len(a.chosen)
	const mostComplements = 3
	var covers [][]string
	for primaries > 0 && len(covers) < min(others, mostComplements) {
		g, found := a.complement(complementShare * ranked[0].score)
		if !found {
			break
		}
		covers = append(covers, a.choose(g, r.evidence([]group{g})[0]))
	}
	for _, g := range ranked {
		if len(a.chosen) < primaries+others && !a.has(g.skill) {
			a.chosen = append(a.chosen, g)
		}
	}
	hits, err := r.hits(a.chosen)
	if err != nil {
		return nil, err
	}
	advice := &Advice{Intent: r.intent(), Primary: hits[:primaries], Additional: hits[primaries+len(covers):]}
	for i, words := range covers {
		advice.Complementary = append(advice.Complementary, Complement{hits[primaries+i], words})
	}
	return advice, nil
}

type adviser struct {
	*ranking
	chosen  []group
	covered map[term]bool // the task's words that a chosen skill says it is about
}

// isAlternative keeps a skill for another part of the task out of the primary ones, which are
// alternatives to each other: it is a complement.
func (a *adviser) isAlternative(matches []match) bool {
	var shared, own float32
	for _, m := range matches {
		if !m.field.declares() {
			continue
		}
		if a.covered[m.typed] {
			shared += m.earned
		} else {
			own += m.earned
		}
	}
	return len(a.chosen) == 0 || shared >= own
}

// choose takes a skill, and returns the words that it is the first to cover.
func (a *adviser) choose(g group, matches []match) (covers []string) {
	const most = 6
	for _, m := range matches {
		if m.field.declares() && !a.covered[m.typed] {
			if a.covered[m.typed] = true; len(covers) < most {
				covers = append(covers, m.shown)
			}
		}
	}
	a.chosen = append(a.chosen, g)
	return covers
}

func (a *adviser) has(skill int) bool {
	return slices.ContainsFunc(a.chosen, func(g group) bool {
		return a.rows[g.skill].text == a.rows[skill].text || a.rows[g.skill].place == a.rows[skill].place
	})
}

// complement returns the skill that is most about the words still uncovered, if it earns enough by them.
func (a *adviser) complement(enough float32) (best group, found bool) {
	gains := zeroed(&a.gains, len(a.rows))
	for _, w := range a.terms {
		if w.shown == "" || a.covered[w.typed] {
			continue
		}
		a.each(w, func(skill int, p posting) {
			if p.field().declares() {
				gains[skill] += w.earns(p)
			}
		})
	}
	// Of the skills that add about as much, the one that fits the whole task is the right one.
	const fit = 0.3
	var highest float32
	for skill, gain := range gains {
		if worth := gain + fit*a.scores[skill]; gain >= enough && worth > highest && !a.refused[skill] && !a.has(skill) {
			best, found, highest = group{skill, a.scores[skill]}, true, worth
		}
	}
	return best, found
}
