package project

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
	"github.com/skillmoor/skillmoor/resolver"
)

// Mode is which versions a resolution may newly choose. The zero Mode is Highest.
type Mode string

// The modes.
const (
	Highest         Mode = "highest"
	HighestApproved Mode = "highest-approved"
)

// resolveOptions say which old pins a resolution may move of its own accord.
type resolveOptions struct {
	// renew reports whether the skill locked under a key is to get its best version.
	renew func(key string) bool
	// latest reports whether it may also leave its family of tags.
	latest func(key string) bool
	// review reports whether its pin is to be kept only if its provider still stands by it.
	review func(key string) bool
	// seeds are pins to start from, beside the lock's.
	seeds map[string]lock.Entry
	// packs is the lock whose policy-packs rule, if not the project's own.
	packs *lock.Lock
	// asker is what explanations say the requirements come from, if not from the manifest alone.
	asker string
}

// resolution is the search for the lock of one manifest.
//
// Locked skills start frozen: their pin is their only candidate, so their provider is not
// contacted. The solver runs in rounds, and a conflict thaws the skills that it involves.
// So a pin moves only when nothing fits otherwise.
type resolution struct {
	*Project
	subjects
	ctx     context.Context // for the solver's Source, whose methods take none
	m       *lock.Manifest
	lock    *lock.Lock // the old pins: the project's, and any seeds
	options resolveOptions
	rules   *policy.Policy
	ranged  map[string]bool // old keys that a dependent asks a range of

	again    bool // something changed that calls for another round
	solution *resolver.Solution
}

// relock returns the lock for a manifest. It pins only what the manifest added or changed.
// The manifest comes back too, since a skill that has moved may need another ref.
// The pins under the reviewed keys are checked with their providers.
func (p *Project) relock(ctx context.Context, m *lock.Manifest, reviewed ...string) (*lock.Manifest, *lock.Lock, error) {
	hasPaths := slices.ContainsFunc(slices.Collect(maps.Values(m.Skills)), func(r lock.Request) bool { return r.Path != "" })
	if !hasPaths && len(reviewed) == 0 && p.lock.Check(m) == nil {
		return m, p.lock.With(p.lock.Skills), nil
	}
	_, m, l, err := p.settle(ctx, m, resolveOptions{review: among(reviewed)})
	return m, l, err
}

// settle resolves, and does so again under any policy-pack that the first outcome moved.
func (p *Project) settle(ctx context.Context, m *lock.Manifest, options resolveOptions) (*resolution, *lock.Manifest, *lock.Lock, error) {
	r, err := p.resolve(ctx, m, options)
	if err != nil {
		return nil, nil, nil, err
	}
	next, l, err := r.result()
	if err == nil && options.packs == nil && len(p.movedPacks(m, l)) > 0 {
		options.packs = l
		return p.settle(ctx, m, options)
	}
	return r, next, l, err
}

// resolve chooses a version of every skill. After a conflict it returns the resolution too.
func (p *Project) resolve(ctx context.Context, m *lock.Manifest, options resolveOptions) (*resolution, error) {
	r := &resolution{Project: p, ctx: ctx, m: m, options: options, lock: p.lock, ranged: map[string]bool{}}
	if len(options.seeds) > 0 {
		pins := maps.Clone(options.seeds)
		maps.Copy(pins, p.lock.Skills)
		r.lock = p.lock.With(pins)
	}
	for _, entry := range r.lock.Skills {
		for key, versions := range entry.Dependencies {
			r.ranged[key] = r.ranged[key] || versions.IsRange()
		}
	}
	var err error
	if r.rules, err = p.loadPolicy(ctx, edition{manifest: m, lock: cmp.Or(options.packs, p.lock), read: p.readFile, unsettled: true}); err != nil {
		return nil, err
	}
	if err := r.gather(ctx); err != nil {
		return nil, err
	}
	problem := resolver.Problem{Asker: cmp.Or(options.asker, lock.ManifestFile), Yielding: func(id resolver.Package) bool {
		return options.renew != nil && r.byID[id].stance == preferred
	}}
	for _, key := range sortedKeys(m.Skills) {
		problem.Requirements = append(problem.Requirements, resolver.Dependency{On: r.byKey[key].id, Range: m.Skills[key].Requirement().Range()})
	}
	if options.renew == nil { // the pins that exist have the first say
		slices.SortStableFunc(problem.Requirements, func(a, b resolver.Dependency) int {
			return cmp.Compare(min(r.byID[b.On].stance, frozen), min(r.byID[a.On].stance, frozen))
		})
	}
	for {
		r.again = false
		r.solution, err = resolver.Solve(problem, r)
		conflict, failed := errors.AsType[*resolver.Conflict](err)
		switch {
		case failed:
			for _, id := range conflict.Packages {
				r.thaw(r.byID[id])
			}
		case err != nil:
			return nil, err
		default:
			r.followDependents()
		}
		if failed && !r.again {
			return r, r.explain(conflict)
		} else if !r.again {
			return r, nil
		}
	}
}

// thaw gives a frozen subject its other candidates. One that the manifest holds has none.
func (r *resolution) thaw(s *subject) {
	if s.stance == frozen && !s.request.Requirement().Holds() && !r.unreachable[s.track.Ref.Provider] {
		s.stance, r.again = preferred, true
	}
}

// chosen returns the option that the solver chose for a subject, and what is inside it.
func (r *resolution) chosen(s *subject) (*option, *load) {
	i, needed := r.solution.Chosen[s.id]
	if !needed {
		return nil, nil
	}
	return s.options[i], s.loaded[s.options[i].key()]
}

// followDependents makes each dependency with no range prefer the revision of the dependent
// that was in fact chosen, and move along when that dependent moves.
func (r *resolution) followDependents() {
	wanted := map[*subject]place{}
	for _, s := range r.all {
		o, l := r.chosen(s)
		if o == nil {
			continue
		}
		for _, e := range l.edges {
			at, ok := r.siblingFor(s, o, e)
			if _, claimed := wanted[e.on]; !ok || claimed {
				continue
			}
			wanted[e.on] = at
			moved := s.track.Locked != nil && s.track.Locked.Digest != l.pin.Entry.Digest
			if moved && (e.on.stance == frozen || e.on.stance == preferred) {
				e.on.stance, r.again = renewed, true
			}
		}
	}
	for _, s := range r.all {
		// The zero place stands for no preference. Each is tried once, so the rounds end.
		at := wanted[s]
		if o, _ := r.chosen(s); o == nil || s.stance == frozen || s.tried[at] || s.sibling == nil && at == (place{}) {
			continue
		}
		if s.sibling, s.tried[at], r.again = &at, true, true; at == (place{}) {
			s.sibling = nil
		}
	}
}

// explain returns a conflict as the failure of a command. A skill that does not exist at
// all is most likely a typo, and is reported as one.
func (r *resolution) explain(conflict *resolver.Conflict) error {
	failure := registry.Explain(conflict)
	if forbidden := r.forbiddenIn(conflict); forbidden != nil {
		return forbidden
	}
	for _, id := range conflict.Packages {
		s := r.byID[id]
		if !s.direct() || s.stance != unpinned || s.request.Path != "" {
			continue
		}
		_, err := registry.Do(r.ctx, func() (registry.Pin, error) { return s.track.Best(s.request.Requirement(), false) })
		if fault.Is(err, fault.NotFound) {
			return r.locateError(s, err)
		}
		if len(conflict.Packages) == 1 {
			return r.locateError(s, failure)
		}
	}
	return failure
}
