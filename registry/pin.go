package registry

import (
	"cmp"
	"errors"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/resolver"
)

// Pin is a skill at one commit, read and hashed.
type Pin struct {
	*Offer
	// Entry is its lock entry, less what depends on the project: requirement and dependencies.
	Entry  lock.Entry
	OwnTag bool
	Notice Notice
}

// Exclusion says why the pin must not be newly chosen, or is empty.
func (p Pin) Exclusion() string { return p.Notice.exclusion() }

// Load reads the skill at a candidate. If it is not there, the error is SKILL_NOT_FOUND.
func (t Track) Load(c Candidate) (Pin, error) {
	offer, err := t.Locate(t.Provider.Snapshot(c.Commit))
	notices, noticesErr := t.Provider.Notices(t.Followed)
	if err := cmp.Or(onlyPending(err, noticesErr), err, noticesErr); err != nil {
		return Pin{}, err
	}
	pkg, err := offer.Snapshot.Package(offer.Path)
	if err != nil {
		return Pin{}, err
	}
	files, err := pkg.Listing()
	if err != nil {
		return Pin{}, err
	}
	entry := lock.Entry{
		Ref: t.Ref, Version: offer.Version, Source: t.Provider.Source.URL, Path: offer.Path, Tag: c.Tag, Branch: c.Branch,
		Revision: c.Commit.String(), Tree: pkg.Tree.String(), Digest: files.Digest(), Claims: lock.ClaimsOf(pkg.Skill, files),
	}
	if c.Tagged {
		entry.Version = c.Version.String()
	}
	names := slices.Concat(t.KnownNames(), offer.names(), []string{"./" + offer.Path})
	notice, err := t.noticeOn(notices, names, entry, c.Tagged)
	return Pin{offer, entry, c.OwnTag, notice}, err
}

// Best returns the best pin that a requirement allows, with no regard to dependencies.
// Unless strict, a release that was withdrawn will do.
func (t Track) Best(requirement lock.Requirement, strict bool) (Pin, error) {
	candidates, err := t.Candidates(requirement, BestFamily)
	if err != nil {
		return Pin{}, err
	}
	source := &alone{track: t, candidates: candidates, strict: strict, pins: make([]Pin, len(candidates))}
	name := resolver.Package(t.Ref.String())
	solution, err := resolver.Solve(resolver.Problem{Asker: "the command", Requirements: []resolver.Dependency{{On: name, Range: requirement.Range()}}}, source)
	conflict, failed := errors.AsType[*resolver.Conflict](err)
	switch {
	case failed && !source.seen && source.notFound != nil:
		return Pin{}, source.notFound
	case failed && !source.seen && !candidates[0].OwnTag: // a typo matters more than a range
		if _, err := t.AtTip(); err != nil {
			return Pin{}, err
		}
		return Pin{}, Explain(conflict)
	case failed:
		return Pin{}, Explain(conflict)
	case err != nil:
		return Pin{}, err
	}
	return source.pins[solution.Chosen[name]], nil
}

// alone is the world of one skill with no dependencies.
type alone struct {
	track      Track
	candidates []Candidate
	strict     bool
	pins       []Pin
	seen       bool // the skill was found at some candidate
	notFound   error
}

func (a *alone) Candidates([]resolver.Package) ([][]resolver.Candidate, error) {
	list := make([]resolver.Candidate, len(a.candidates))
	for i, c := range a.candidates {
		if list[i] = c.Candidate; !a.strict {
			list[i].Excluded = ""
		}
	}
	return [][]resolver.Candidate{list}, nil
}

func (a *alone) Details(choices []resolver.Choice) ([]resolver.Details, error) {
	details, errs := make([]resolver.Details, len(choices)), make([]error, len(choices))
	for i, choice := range choices {
		pin, err := a.track.Load(a.candidates[choice.Candidate])
		a.pins[choice.Candidate], errs[i], a.seen = pin, err, a.seen || err == nil
		switch {
		case fault.Is(err, fault.NotFound):
			details[i].Excluded, a.notFound = Absent, cmp.Or(a.notFound, err)
		case a.strict:
			details[i] = resolver.Details{Excluded: pin.Exclusion(), Err: err}
		default:
			details[i].Err = err
		}
	}
	return details, onlyPending(errs...)
}

// Absent is why a candidate is excluded when the skill is not in that commit.
const Absent = "the skill does not exist there"

// Explain returns a conflict as the failure of a command.
func Explain(conflict *resolver.Conflict) *fault.Error {
	failure := fault.New(fault.ResolutionFailed, "no versions satisfy these requirements").WithDetails(conflict.Causes...)
	if fix := conflict.Fix; fix.On != "" {
		return failure.WithHint("skillmoor add %s", text.Arg(string(fix.On)+"@"+fix.Range))
	}
	return failure.WithHint("skillmoor resolve %s shows each version and why it lost", text.Arg(string(conflict.Packages[0])))
}
