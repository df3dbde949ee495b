package resolver

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// universe is all that the Source has told so far.
type universe struct {
	source   Source
	packages map[Package]*pkg
	ranges   map[string]*versionRange
	versions map[semver.Version]int // numbers the distinct versions, across packages
}

// pkg is a package and its candidates.
type pkg struct {
	name       Package
	id         int
	candidates []Candidate
	numbers    []int      // of the candidates' versions
	details    []*Details // nil until loaded
	misses     int        // how often the search came to a candidate that was not loaded
	all        set
	unasked    set // candidates on request that Any no longer accepts
	allowed    map[string]set
}

// versionRange remembers its answers: many skills have the same version numbers, and a
// check that fails formats an error.
type versionRange struct {
	constraint *semver.Constraints
	answers    map[int]bool
}

func newUniverse(source Source) *universe {
	return &universe{source: source, packages: map[Package]*pkg{}, ranges: map[string]*versionRange{}, versions: map[semver.Version]int{}}
}

// loadCandidates loads, in one batch, the packages that the dependencies are on.
func (u *universe) loadCandidates(dependencies []Dependency) error {
	var names []Package
	for _, d := range dependencies {
		if u.packages[d.On] == nil {
			u.packages[d.On] = &pkg{name: d.On, id: len(u.packages), allowed: map[string]set{}}
			names = append(names, d.On)
		}
	}
	if len(names) == 0 {
		return nil
	}
	lists, err := u.source.Candidates(names)
	if err != nil {
		return err
	}
	for i, name := range names {
		p, count := u.packages[name], len(lists[i])
		p.candidates, p.details, p.numbers = lists[i], make([]*Details, count), make([]int, count)
		p.all, p.unasked = emptySet(count), emptySet(count)
		p.all.add(absent)
		for j, c := range p.candidates {
			if p.all.add(j); c.Version != nil {
				p.numbers[j] = u.number(c.Version)
			}
		}
	}
	return nil
}

func (u *universe) number(v *semver.Version) int {
	number, known := u.versions[*v]
	if !known {
		number = len(u.versions)
		u.versions[*v] = number
	}
	return number
}

// loadDetails loads some candidates in one batch, and then the packages that they depend on.
func (u *universe) loadDetails(choices []Choice) error {
	details, err := u.source.Details(choices)
	if err != nil {
		return err
	}
	var dependencies []Dependency
	for i, choice := range choices {
		u.packages[choice.Package].details[choice.Candidate] = &details[i]
		dependencies = append(dependencies, details[i].Dependencies...)
	}
	return u.loadCandidates(dependencies)
}

// allowed returns the candidates that a dependency's range holds.
func (u *universe) allowed(d Dependency) (set, error) {
	p := u.packages[d.On]
	if d.Range == Any {
		return p.all.minus(p.only(absent)).minus(p.unasked), nil
	}
	if s, known := p.allowed[d.Range]; known {
		return s, nil
	}
	r := u.ranges[d.Range]
	if r == nil {
		constraint, err := semver.NewConstraint(d.Range)
		if err != nil {
			return nil, fmt.Errorf("the range %q on %s: %w", d.Range, d.On, err)
		}
		r = &versionRange{constraint, map[int]bool{}}
		u.ranges[d.Range] = r
	}
	s := emptySet(len(p.candidates))
	for i, c := range p.candidates {
		if c.Overrides || c.Version != nil && r.holds(c.Version, p.numbers[i]) {
			s.add(i)
		}
	}
	p.allowed[d.Range] = s
	return s, nil
}

func (r *versionRange) holds(v *semver.Version, number int) bool {
	answer, known := r.answers[number]
	if !known {
		answer = r.constraint.Check(v)
		r.answers[number] = answer
	}
	return answer
}

func (p *pkg) only(outcome int) set {
	s := emptySet(len(p.candidates))
	s.add(outcome)
	return s
}

// exclusion returns why a candidate must not be chosen, as far as is known, or "".
func (p *pkg) exclusion(i int) string {
	if p.candidates[i].Excluded == "" && p.details[i] != nil {
		return p.details[i].Excluded
	}
	return p.candidates[i].Excluded
}

// sharing returns the candidates that are known to have a dependency.
func (p *pkg) sharing(d Dependency) set {
	s := emptySet(len(p.candidates))
	for i, details := range p.details {
		if details != nil && slices.Contains(details.Dependencies, d) {
			s.add(i)
		}
	}
	return s
}
