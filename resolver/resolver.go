// Package resolver chooses one version of each skill so that every range holds, or explains
// why none can be chosen. It does no I/O: it sees the world through a Source.
//
// The algorithm is PubGrub. docs/versions.md describes it in a paragraph, and the files here
// are named for its nouns.
package resolver

import (
	"github.com/Masterminds/semver/v3"
)

// Package names a skill. Explanations show it as it is.
type Package string

// Any is the range of a dependency that gives none.
const Any = "*"

// Dependency asks for a package, in a range of versions.
type Dependency struct {
	On    Package
	Range string
}

// Candidate is one thing that could be chosen for a package.
type Candidate struct {
	// Label is what explanations call it.
	Label string
	// Version is what ranges are matched against. Without one, it satisfies only Any.
	Version *semver.Version
	// Overrides makes it satisfy every range.
	Overrides bool
	// OnRequest keeps it from being chosen unless a range other than Any asks for it, as
	// befits a pre-release.
	OnRequest bool
	// Excluded, if set, is why it must not be chosen. It follows "but", as in "it was yanked".
	Excluded string
}

// Choice is one of a package's candidates, by its index.
type Choice struct {
	Package   Package
	Candidate int
}

// Details are what only a look inside a candidate can tell.
type Details struct {
	Dependencies []Dependency
	// Excluded is as in Candidate.
	Excluded string
	// Err stops the search, if the search comes to this candidate. With Excluded too, it does
	// so only if this is the package's first choice: a flaw that a later release has
	// superseded is no reason to give up.
	Err error
}

// Source is the world as the solver sees it. It is asked lazily, in batches, and for
// nothing twice in one Solve.
type Source interface {
	// Candidates returns each package's candidates, the most preferred first.
	Candidates(packages []Package) ([][]Candidate, error)
	Details(choices []Choice) ([]Details, error)
}

// Problem is what to solve.
type Problem struct {
	// Asker is what explanations call whoever has the requirements.
	Asker string
	// Requirements earlier in the list get their preferred candidates first.
	Requirements []Dependency
	// Yielding packages are decided after all others, and so give way to them.
	Yielding func(Package) bool
}

// Solution is the outcome of Solve.
type Solution struct {
	// Chosen holds the index of a candidate for each package that is needed, and for no other.
	Chosen map[Package]int

	solver *solver
}

// Solve chooses candidates. If none fit, the error is a *Conflict, and comes with a
// Solution that has nothing chosen.
func Solve(problem Problem, source Source) (*Solution, error) {
	u := newUniverse(source)
	for {
		s := newSolver(problem, u)
		err := s.run()
		if err != nil {
			return &Solution{solver: s}, err
		}
		// Any accepts a candidate that is on request, since another range may ask for it.
		// If it turns out that none does, Any must not have it either.
		if !s.withdrawUnasked() {
			return &Solution{Chosen: s.chosen(), solver: s}, nil
		}
	}
}
