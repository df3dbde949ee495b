package project

import (
	"cmp"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
	"github.com/skillmoor/skillmoor/resolver"
)

// This file is the providers as the solver sees them: a resolver.Source.

// option is one of a subject's candidates.
type option struct {
	registry.Candidate
	// locked is set for the old pin, which the lock describes, so that nothing is fetched.
	locked bool
	// lastResort is set for the old pin of a renewed skill, after all that could replace it.
	lastResort bool
}

// load is what is inside a candidate.
type load struct {
	pin        registry.Pin // of an old pin, only its Entry
	violations []policy.Violation
	absent     error // the skill is not in that commit
	err        error
	needs      []need
	edges      []edge // the needs, as subjects
}

// edge is a dependency on a subject.
type edge struct {
	on       *subject
	versions lock.Requirement
}

func (r *resolution) Candidates(ids []resolver.Package) ([][]resolver.Candidate, error) {
	return registry.Each(r.ctx, ids, func(id resolver.Package) (list []resolver.Candidate, err error) {
		s := r.byID[id]
		if s.options, err = r.optionsOf(s); err != nil {
			return nil, r.locateError(s, err)
		}
		for _, o := range s.options {
			list = append(list, o.Candidate.Candidate)
		}
		return list, nil
	})
}

func (r *resolution) optionsOf(s *subject) ([]*option, error) {
	if s.request.Path != "" {
		own := &option{}
		own.Label, own.Overrides = "(path)", true
		return []*option{own}, nil
	}
	var old *option
	if s.stance != unpinned {
		old = &option{Candidate: registry.LockedCandidate(*s.track.Locked, r.versioned(s)), locked: true}
	}
	if s.stance == frozen {
		return []*option{old}, nil
	}
	candidates, err := s.track.Candidates(s.request.Requirement(), s.family)
	if err == nil && s.sibling != nil {
		candidates, err = withSibling(s, candidates)
	}
	if err != nil {
		return nil, err
	}
	options := make([]*option, len(candidates))
	for i, c := range candidates {
		options[i] = &option{Candidate: c}
	}
	if old == nil {
		return options, nil
	}
	notice, err := s.track.Notice(s.oldKey)
	if err != nil {
		return nil, err
	}
	if s.stance == preferred && s.goesBy(r.options.review) && s.lostItsTag() {
		return options, nil
	}
	return withOld(s, options, old, notice), nil
}

// withSibling puts first the revision of the dependent that gives no range.
func withSibling(s *subject, candidates []registry.Candidate) ([]registry.Candidate, error) {
	at := *s.sibling
	var first registry.Candidate
	var err error
	if i := slices.IndexFunc(candidates, func(c registry.Candidate) bool { return c.Commit == at.commit && (c.Tagged || placeOf(c) == at) }); i >= 0 {
		first = candidates[i]
		candidates = slices.Delete(candidates, i, i+1)
	} else if first, err = s.track.At(at.commit, at.tag, at.branch); !first.Tagged {
		first.Version = nil // a label satisfies a range only where there are no tags
	}
	first.OnRequest = false
	return append([]registry.Candidate{first}, candidates...), err
}

// withOld places the old pin among the options, as the subject's stance says.
func withOld(s *subject, options []*option, old *option, notice registry.Notice) []*option {
	if old.Notice = notice; notice.Status == registry.Quarantined {
		old.Excluded = "it was " + notice.String()
	}
	same := slices.IndexFunc(options, func(o *option) bool { return placeOf(o.Candidate) == placeOf(old.Candidate) })
	if same >= 0 {
		old.Version = cmp.Or(old.Version, options[same].Version)
	}
	switch {
	case s.stance == preferred && same >= 0:
		return append([]*option{old}, slices.Delete(options, same, same+1)...)
	case s.stance == preferred:
		return append([]*option{old}, options...)
	case same >= 0 && !notice.Withdrawn():
		inPlace := *old
		inPlace.OnRequest, options[same] = options[same].OnRequest, &inPlace
		if !inPlace.OnRequest {
			return options
		}
	case old.Excluded != "":
		return options
	}
	old.lastResort = true
	// A skill that left the branch must not fall back to one of the repository's old tags.
	if at := slices.IndexFunc(options, func(o *option) bool { return o.OnRequest }); at >= 0 && old.Version == nil {
		return slices.Insert(options, at, old)
	}
	return append(options, old)
}

func (r *resolution) Details(choices []resolver.Choice) ([]resolver.Details, error) {
	loads, err := registry.Each(r.ctx, choices, func(c resolver.Choice) (*load, error) {
		s := r.byID[c.Package]
		if l := s.loaded[s.options[c.Candidate].key()]; l != nil {
			return l, nil
		}
		l, err := r.look(s, s.options[c.Candidate])
		if registry.Pending(err) {
			return nil, err
		}
		l.err = err // it matters only if the search comes to this candidate
		return l, nil
	})
	if err != nil {
		return nil, err
	}
	details := make([]resolver.Details, len(choices))
	for i, c := range choices {
		s, l := r.byID[c.Package], loads[i]
		o := s.options[c.Candidate]
		s.loaded[o.key()] = l
		details[i] = r.detailsOf(s, o, l)
	}
	return details, nil
}

// look reads what a candidate needs.
func (r *resolution) look(s *subject, o *option) (l *load, err error) {
	l = &load{}
	switch {
	case s.request.Path != "":
		return l, r.lookAtPath(s, l)
	case o.locked:
		l.pin.Entry = *s.track.Locked
		if l.edges = r.lockedEdges(l.pin.Entry); len(l.edges) == len(l.pin.Entry.Dependencies) {
			return l, nil
		}
		// An entry that it depends on is gone from the lock, so only its files can say what that was.
		l.edges = nil
		l.pin.Offer, err = s.track.Locate(s.track.Provider.Snapshot(o.Commit))
	default:
		if l.pin, err = s.track.Load(o.Candidate); fault.Is(err, fault.NotFound) {
			l.absent = err
			return l, nil
		} else if err == nil {
			if err = r.judge(s, l); l.violations != nil {
				return l, nil
			}
		}
	}
	if err == nil {
		l.needs, err = r.needsOf(s, l.pin.Offer, placeOf(o.Candidate))
	}
	return l, err
}

func (r *resolution) lookAtPath(s *subject, l *load) error {
	l.pin.Entry = lock.Entry{Path: s.request.Path}
	offer, _, err := r.pathSkill(r.m, s.keys[0], s.request.Path)
	if old := r.lock.Skills[s.oldKey]; old.IsPath() && old.Path == s.request.Path && fault.Is(err, fault.NotFound, fault.ManifestInvalid) {
		l.edges = r.lockedEdges(old) // the plan reports it, if the command is about this skill
		return nil
	} else if err != nil {
		return err
	}
	l.needs, err = r.needsOf(s, offer, place{})
	return err
}

func (r *resolution) lockedEdges(entry lock.Entry) []edge {
	var edges []edge
	for _, key := range sortedKeys(entry.Dependencies) {
		if on := r.byOldKey[key]; on != nil {
			edges = append(edges, edge{on, entry.Dependencies[key]})
		}
	}
	return edges
}

func (r *resolution) detailsOf(s *subject, o *option, l *load) resolver.Details {
	if o.locked && s.stance != frozen { // otherwise the gates report it, and no pin moves unasked
		l.violations = r.rules.Judge(policyPin(r.m, s.oldKey, l.pin.Entry, o.Notice))
	}
	switch {
	case l.violations != nil:
		return resolver.Details{Excluded: l.violations[0].Why}
	case fault.Is(l.err, fault.SignatureInvalid): // falling back would hide what may be an attack
		return resolver.Details{Err: l.err, Excluded: fault.List(l.err)[0].Message}
	case fault.Is(l.err, fault.ManifestInvalid):
		return resolver.Details{Err: l.err, Excluded: "it cannot be read: " + fault.List(l.err)[0].Headline()}
	case l.err != nil:
		return resolver.Details{Err: r.locateError(s, l.err)}
	case l.absent != nil:
		return resolver.Details{Excluded: registry.Absent}
	case !o.locked && l.pin.Exclusion() != "":
		return resolver.Details{Excluded: l.pin.Exclusion()}
	}
	for _, n := range l.needs {
		l.edges = append(l.edges, edge{r.subjectFor(n), n.versions})
	}
	l.needs = nil
	var details resolver.Details
	for _, e := range l.edges {
		details.Dependencies = append(details.Dependencies, resolver.Dependency{On: e.on.id, Range: e.versions.Range()})
		if at, ok := r.siblingFor(s, o, e); ok && e.on.sibling == nil && len(e.on.tried) == 0 {
			e.on.sibling, e.on.tried[at] = &at, true
		}
		// An update gets the newest version, and moves whatever that needs.
		if s.stance == renewed && e.on.stance == frozen && !e.on.track.Locked.Satisfies(e.versions) {
			r.thaw(e.on)
		}
	}
	return details
}

// siblingFor returns the revision that a dependency prefers: with no range, its dependent's own.
func (r *resolution) siblingFor(s *subject, o *option, e edge) (place, bool) {
	if e.versions != lock.Any || e.on.direct() || e.on.track.Provider != s.track.Provider || e.on == s {
		return place{}, false
	}
	// Not the dependent's tag: in the lock, that would read as this skill's own version.
	at := place{commit: o.Commit, branch: o.Branch}
	// A dependent on a branch stays at an old commit only because its own files are the same there.
	if o.locked && o.Branch != "" && e.on.stance == renewed {
		if tip, err := registry.Do(r.ctx, func() (*registry.Snapshot, error) {
			tip, _, err := s.track.Provider.Branch(o.Branch)
			return tip, err
		}); err == nil {
			at.commit = tip.Revision
		}
	}
	// A pin that is already past its unmoved dependent is not taken back.
	if old := e.on.track.Locked; o.locked && o.Branch == "" && e.on.stance == renewed && old.Revision != at.commit.String() {
		if past, _ := registry.Do(r.ctx, func() (bool, error) {
			return s.track.Provider.Descends([]plumbing.Hash{plumbing.NewHash(old.Revision)}, at.commit)
		}); past {
			return place{}, false
		}
	}
	if at.branch != "" && at.branch != s.track.Followed && s.request.Branch != "" {
		at.branch = "" // the manifest holds the dependent to that branch, but not this skill
	}
	return at, true
}

// locateError gives an error about a skill that the manifest asks for the line where it does.
func (r *resolution) locateError(s *subject, err error) error {
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok || failure.File != "" || !s.direct() || r.m != r.manifest || !fault.Is(err, fault.NotFound, fault.Ambiguous, fault.ResolutionFailed) {
		return err
	}
	located := *failure
	return located.At(lock.ManifestFile, r.m.ErrorAt([]string{"skills", s.keys[0]}, "").Line)
}
