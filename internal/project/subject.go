package project

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
	"github.com/skillmoor/skillmoor/resolver"
)

// subject is one skill that the solver may choose a version of.
type subject struct {
	id    resolver.Package
	track registry.Track // its Locked is the skill's entry in the old lock
	// keys are its entries in the manifest, and request the one that holds it, or else the first.
	keys    []string
	request lock.Request
	oldKey  string
	// names and dir are how a dependency is known to mean this skill. dir may be unknown.
	names []string
	dir   string

	stance  stance
	family  registry.Family
	sibling *place            // the revision of a dependent that gives no range
	tried   map[place]bool    // siblings that were offered before
	options []*option         // in the present round
	loaded  map[loadKey]*load // in any round
}

// stance is how a subject's old pin is treated.
type stance int

const (
	unpinned  stance = iota // there is none that the manifest allows
	frozen                  // it is the only candidate, so no provider is asked
	preferred               // it is the first candidate
	renewed                 // it is the last resort
)

// place is a commit, and the tag or branch that led to it.
type place struct {
	commit      plumbing.Hash
	tag, branch string
}

func placeOf(c registry.Candidate) place { return place{c.Commit, c.Tag, c.Branch} }

// loadKey tells an old pin, which the lock describes, from the same place read afresh.
type loadKey struct {
	place
	locked bool
}

func (o *option) key() loadKey { return loadKey{placeOf(o.Candidate), o.locked} }

// goesBy reports whether any of the subject's keys, new or old, is in a set.
func (s *subject) goesBy(in func(key string) bool) bool {
	return in != nil && (in(s.oldKey) || slices.ContainsFunc(s.keys, in))
}

func (s *subject) direct() bool { return len(s.keys) > 0 }

// subjects are the skills that one resolution has come across.
type subjects struct {
	all      []*subject
	byID     map[resolver.Package]*subject
	byName   map[lock.Ref][]*subject // by provider and each of its names
	byOldKey map[string]*subject
	byKey    map[string]*subject
}

func (ss *subjects) add(s *subject) *subject {
	if ss.byID == nil {
		*ss = subjects{nil, map[resolver.Package]*subject{}, map[lock.Ref][]*subject{}, map[string]*subject{}, map[string]*subject{}}
	}
	s.id, s.tried, s.loaded = resolver.Package(s.track.Ref.String()), map[place]bool{}, map[loadKey]*load{}
	if s.request.Path != "" {
		s.id = resolver.Package("./" + s.request.Path)
	}
	for ss.byID[s.id] != nil {
		s.id += "'"
	}
	ss.all, ss.byID[s.id] = append(ss.all, s), s
	for _, name := range s.names {
		ref := lock.Ref{Provider: s.track.Ref.Provider, Skill: name}
		ss.byName[ref] = append(ss.byName[ref], s)
	}
	for _, key := range s.keys {
		ss.byKey[key] = s
	}
	if s.oldKey != "" {
		ss.byOldKey[s.oldKey] = s
	}
	return s
}

// under returns the subject that has a key in the manifest, or else had it in the old lock.
func (ss *subjects) under(key string) *subject { return cmp.Or(ss.byKey[key], ss.byOldKey[key]) }

// match returns the subject that is the skill with these names and, if it is known, this path.
func (ss *subjects) match(provider string, names []string, dir string) *subject {
	var found []*subject
	for _, name := range names {
		for _, s := range ss.byName[lock.Ref{Provider: provider, Skill: name}] {
			if (dir == "" || s.dir == "" || s.dir == dir) && !slices.Contains(found, s) {
				found = append(found, s)
			}
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// gather makes a subject of each skill in the manifest, and of each dependency in the old lock.
func (r *resolution) gather(ctx context.Context) error {
	unasked := map[lock.Ref]string{} // old entries that another key may take over
	for _, key := range sortedKeys(r.lock.Skills) {
		if _, asked := r.m.Skills[key]; !asked {
			unasked[r.currentRef(r.lock.Skills[key])] = key
		}
	}
	var found []*subject
	byRef, taken := map[lock.Ref]*subject{}, map[string]bool{}
	for _, key := range sortedKeys(r.m.Skills) {
		request := r.m.Skills[key]
		ref := request.Ref.Bare().Legal()
		if twin := byRef[ref]; twin != nil && request.Path == "" { // one version per skill, under any number of keys
			if twin.keys = append(twin.keys, key); request.Requirement().Holds() {
				twin.request = request
			}
			continue
		}
		s := &subject{keys: []string{key}, request: request}
		if old, locked := r.lock.Skills[key]; locked && (request.Path != "" || r.currentRef(old).Legal() == ref) {
			s.oldKey = key
		} else if request.Path == "" {
			s.oldKey = unasked[request.Ref.Bare()]
		}
		found, byRef[ref], taken[s.oldKey] = append(found, s), s, true
	}
	for _, key := range sortedKeys(r.lock.Skills) {
		ref := r.currentRef(r.lock.Skills[key])
		if _, listed := r.m.Providers[ref.Provider]; listed && !taken[key] && byRef[ref.Legal()] == nil {
			found = append(found, &subject{oldKey: key, request: lock.Request{Ref: ref}})
		}
	}

	if _, err := registry.Each(ctx, found, func(s *subject) (struct{}, error) { return struct{}{}, r.locateError(s, r.prepare(s)) }); err != nil {
		return err
	}
	for _, s := range found {
		// A dependency that the manifest now asks for, by another of its names, is that skill.
		if same := r.match(s.track.Ref.Provider, s.names, s.dir); same != nil && !s.direct() && same.oldKey == "" {
			r.byOldKey[s.oldKey] = same
		} else {
			r.add(s)
		}
	}
	return nil
}

// currentRef returns an old entry's ref under the name that its provider has now.
func (r *resolution) currentRef(entry lock.Entry) lock.Ref {
	if _, listed := r.m.Providers[entry.Ref.Provider]; !listed && !entry.IsPath() {
		if src, err := source.Parse(entry.Source, r.root); err == nil {
			entry.Ref.Provider = providerAt(r.m.Providers, src)
		}
	}
	return entry.Ref
}

// providerAt returns the name of the provider that is the repository at src, or "".
func providerAt(providers map[string]lock.Provider, src source.Source) string {
	for _, name := range sortedKeys(providers) {
		if providers[name].Source.Same(src) {
			return name
		}
	}
	return ""
}

// prepare decides what becomes of a subject's old pin, and learns its names.
func (r *resolution) prepare(s *subject) (err error) {
	if s.request.Path != "" {
		s.names = []string{skill.LegalName(s.keys[0])}
		return nil
	}
	s.track, s.stance = r.trackIn(r.m.Providers, s.request.Ref.Bare()), unpinned
	if old, locked := r.lock.Skills[s.oldKey]; locked {
		old.Ref = s.track.Ref
		// A provider that moved keeps its pins, if the new repository has them.
		known := r.m.SameSource(old)
		if !known {
			if known, err = s.track.Provider.Reaches(plumbing.NewHash(old.Revision), old.Branch); err != nil {
				return err
			}
			old.Source = s.track.Provider.Source.URL
		}
		if known {
			s.track.Locked = &old
			r.takeStance(s, old)
		}
	}
	if s.track.Locked != nil {
		// Not its key: that is the user's choice, and may be another skill's name.
		s.names, s.dir = s.track.KnownNames(), s.track.Locked.Path
		return nil
	}
	if s.names = s.track.KnownNames(); s.direct() && !s.request.Requirement().Holds() {
		s.names, s.dir, err = s.track.Names()
	}
	if s.track.Ref.IsPath() && s.dir == "" {
		s.dir = s.track.Ref.Path()
	}
	return err
}

func (r *resolution) takeStance(s *subject, old lock.Entry) {
	asked := s.request.Requirement()
	if !s.direct() {
		asked = ""
	}
	if (asked == old.Requirement || asked == "") && !s.goesBy(r.options.latest) {
		s.family = registry.FamilyOf(old, r.versioned(s))
	}
	var allowed bool
	switch {
	case asked == old.Requirement || asked == "":
		allowed = r.m.Fits(s.request, old) || !s.direct() && old.Tag+old.Branch == ""
	case asked.IsRange(): // a new range takes a pin whose version is a true one
		allowed = r.m.Fits(s.request, old) && (registry.LockedCandidate(old, false).Tagged || old.Branch != "" && old.Requirement.IsRange())
	default: // * means the newest, or the branch, unless the skill was there already as a dependency
		allowed = r.m.Fits(s.request, old) && old.Requirement == ""
	}
	switch {
	case !allowed:
	case s.goesBy(r.options.renew):
		s.stance = renewed
	case s.goesBy(r.options.review) && !asked.Holds():
		s.stance = preferred
	default:
		s.stance = frozen
	}
}

// versioned reports whether the version of a subject's old pin counts though its tag does
// not give it. It does if the pin was held, or has met a range with no tag to go by.
func (r *resolution) versioned(s *subject) bool {
	old := r.lock.Skills[s.oldKey]
	return old.Requirement.Holds() || old.Tag == "" && (old.Requirement.IsRange() || r.ranged[s.oldKey])
}

// lostItsTag reports whether the provider, which must have been asked, has deleted the old pin's tag.
func (s *subject) lostItsTag() bool {
	refs, err := s.track.Provider.Refs()
	return err == nil && s.track.Locked.Tag != "" && refs.Tags[s.track.Locked.Tag].IsZero()
}
