package resolver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Conflict is why no choice of candidates satisfies the requirements.
type Conflict struct {
	// Causes are the facts that cannot hold together, from the requirements downward.
	Causes []string
	// Packages are those that the facts are about.
	Packages []Package
	// Fix, if it names a package, is a requirement that would remove one clash in place of the present one.
	Fix Dependency
}

func (c *Conflict) Error() string {
	return strings.Join(append([]string{"no versions satisfy these requirements"}, c.Causes...), "\n  ")
}

func (s *solver) explain(facts []*fact) *Conflict {
	facts = merge(facts)
	c := &Conflict{}
	told := map[*fact]bool{}
	lines := map[*fact]string{}
	// Dependencies go first, so that a requirement which clashes with one is told beside it.
	for _, f := range slices.Concat(facts[countRequirements(facts):], facts[:countRequirements(facts)]) {
		if !told[f] {
			told[f], lines[f] = true, s.tell(f, facts, told, c)
		}
	}
	for _, f := range facts {
		if lines[f] != "" {
			c.Causes = append(c.Causes, lines[f])
		}
		for _, name := range []Package{f.subject(), f.dependency.On} {
			if name != "" && !slices.Contains(c.Packages, name) {
				c.Packages = append(c.Packages, name)
			}
		}
	}
	return c
}

func countRequirements(facts []*fact) int {
	return len(facts) - len(slices.DeleteFunc(slices.Clone(facts), func(f *fact) bool { return f.pkg == nil }))
}

func (f *fact) several() bool { return len(slices.Collect(f.candidates.candidates())) > 1 }

func (f *fact) subject() Package {
	if f.pkg == nil {
		return ""
	}
	return f.pkg.name
}

// merge joins facts that differ only in their candidates. It sorts them as the packages
// were come upon, which is from the requirements downward.
func merge(facts []*fact) []*fact {
	var merged []*fact
	for _, f := range facts {
		i := slices.IndexFunc(merged, func(m *fact) bool { return m.pkg == f.pkg && m.dependency == f.dependency && m.excluded == f.excluded })
		if i < 0 {
			merged = append(merged, new(*f))
		} else if f.pkg != nil {
			merged[i].candidates = merged[i].candidates.or(f.candidates)
		}
	}
	rank := func(f *fact) []int {
		if f.pkg == nil {
			return []int{-1}
		}
		return []int{f.pkg.id, first(f.candidates)}
	}
	slices.SortStableFunc(merged, func(a, b *fact) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.dependency.On, b.dependency.On), cmp.Compare(a.dependency.Range, b.dependency.Range))
	})
	return merged
}

// tell puts one fact in words, along with a fact that it clashes with if there is one.
func (s *solver) tell(f *fact, facts []*fact, told map[*fact]bool, c *Conflict) string {
	if f.excluded != "" {
		why := f.excluded
		if rest, ok := strings.CutPrefix(why, "it was "); ok && f.several() {
			why = "they were " + rest
		}
		return fmt.Sprintf("%s %s would do, but %s", f.pkg.name, f.pkg.labels(f.candidates), why)
	}
	on := s.packages[f.dependency.On]
	if f.allowed.empty() {
		if f.pkg == nil {
			c.Fix = Dependency{on.name, on.newestRange()}
		}
		return s.clause(f) + ", but " + on.offers()
	}
	for _, other := range facts {
		// Two versions of one package are never chosen together, so they cannot clash.
		together := f.pkg == nil || other.pkg != f.pkg
		if together && other.dependency.On == on.name && !other.allowed.empty() && !other.allowed.meets(f.allowed) {
			if told[other] = true; other.pkg == nil && f.pkg != nil && c.Fix.On == "" && !s.contested(f) {
				c.Fix = f.dependency
			}
			return s.clause(f) + ", and " + s.clause(other)
		}
	}
	if !on.unasked.empty() && f.dependency.Range == Any {
		return fmt.Sprintf("%s, and no range asks for %s", s.clause(f), on.labels(on.unasked))
	}
	if f.pkg == nil && f.allowed.or(on.only(absent)).equal(on.all) { // it rules nothing out
		return ""
	}
	return s.clause(f)
}

// contested reports whether some other package is known to need what f rules out.
func (s *solver) contested(f *fact) bool {
	for _, p := range s.packages {
		for _, details := range p.details {
			for _, d := range cmp.Or(details, &Details{}).Dependencies {
				if allowed, _ := s.allowed(d); p != f.pkg && d.On == f.dependency.On && allowed != nil && !allowed.meets(f.allowed) {
					return true
				}
			}
		}
	}
	return false
}

func (s *solver) clause(f *fact) string {
	if f.pkg == nil {
		return s.problem.Asker + " asks for " + f.dependency.String()
	}
	verb := "needs"
	if f.several() {
		verb = "need"
	}
	return fmt.Sprintf("%s %s %s %s", f.pkg.name, f.pkg.labels(f.candidates), verb, f.dependency)
}

func (d Dependency) String() string {
	if d.Range == Any {
		return string(d.On)
	}
	return string(d.On) + " " + d.Range
}

// newestRange returns the range of the newest release that may be chosen, or else Any.
func (p *pkg) newestRange() string {
	var newest *semver.Version
	for _, c := range p.candidates {
		if c.Version != nil && c.Excluded == "" && c.Version.Prerelease() == "" && (newest == nil || c.Version.GreaterThan(newest)) {
			newest = c.Version
		}
	}
	if newest == nil {
		return Any
	}
	return "^" + newest.String()
}

func (p *pkg) offers() string {
	if len(p.candidates) == 0 {
		return "that has no versions"
	}
	return "that has only " + p.labels(p.all)
}

// labels names some candidates, from the oldest to the newest.
func (p *pkg) labels(s set) string {
	var candidates []Candidate
	for i := range s.candidates() {
		candidates = append(candidates, p.candidates[i])
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		switch {
		case a.Version != nil && b.Version != nil:
			return a.Version.Compare(b.Version)
		case a.Version != nil:
			return -1
		case b.Version != nil:
			return 1
		}
		return 0
	})
	labels := make([]string, len(candidates))
	for i, c := range candidates {
		labels[i] = c.Label
	}
	switch last := len(labels) - 1; {
	case last == 0:
		return labels[0]
	case last < 4:
		return strings.Join(labels[:last], ", ") + " and " + labels[last]
	default:
		return fmt.Sprintf("%s to %s (%d versions)", labels[0], labels[last], len(labels))
	}
}

// Losses returns, for each of a package's candidates, every reason that it was not chosen.
// A candidate that was never looked into is judged by what is known without looking.
func (sol *Solution) Losses(name Package) [][]string {
	s := sol.solver
	p := s.packages[name]
	if p == nil {
		return nil
	}
	askings := s.askings(sol.Chosen)
	winner, decided := sol.Chosen[name]
	losses := make([][]string, len(p.candidates))
	for i := range p.candidates {
		if decided && i == winner {
			continue
		}
		losses[i] = s.objections(p, i, askings)
		switch {
		case decided && i > winner:
			losses[i] = append(losses[i], p.candidates[winner].Label+" is preferred")
		case len(losses[i]) == 0:
			losses[i] = []string{"its dependencies cannot be met together with the other requirements"}
		}
	}
	return losses
}

func (s *solver) objections(p *pkg, i int, askings map[Package][]asking) []string {
	var reasons []string
	asked := false
	for _, a := range askings[p.name] {
		if allowed, _ := s.allowed(a.Dependency); a.Range != Any && allowed != nil {
			if asked = asked || allowed.has(i); !allowed.has(i) {
				reasons = append(reasons, a.by+" "+a.Range)
			}
		}
	}
	if p.candidates[i].OnRequest && !asked {
		if v := p.candidates[i].Version; v != nil && v.Prerelease() != "" {
			reasons = append(reasons, "it is a pre-release, and no range asks for one")
		} else {
			reasons = append(reasons, "no range asks for it")
		}
	}
	if why := p.exclusion(i); why != "" {
		reasons = append(reasons, why)
	}
	if p.details[i] == nil {
		return reasons
	}
	for _, d := range p.details[i].Dependencies {
		needed, _ := s.allowed(d)
		if needed != nil && needed.empty() {
			reasons = append(reasons, "it needs "+d.String()+", but "+s.packages[d.On].offers())
			continue
		}
		for _, a := range askings[d.On] {
			if allowed, _ := s.allowed(a.Dependency); needed != nil && allowed != nil && !allowed.meets(needed) && !strings.HasPrefix(a.by, string(p.name)+" ") {
				reasons = append(reasons, "it needs "+d.String()+", and "+a.by+" "+a.Range)
			}
		}
	}
	return reasons
}
