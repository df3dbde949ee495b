package project

import (
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// result turns the solver's choices into a lock, and the manifest that goes with it.
func (r *resolution) result() (*lock.Manifest, *lock.Lock, error) {
	needed := slices.DeleteFunc(slices.Clone(r.all), func(s *subject) bool {
		o, _ := r.chosen(s)
		return o == nil
	})
	keys, err := r.assignKeys(needed)
	if err != nil {
		return nil, nil, err
	}
	ranges := r.ranges()
	entries, err := registry.Each(r.ctx, needed, func(s *subject) (lock.Entry, error) { return r.entryOf(s, ranges[s]) })
	if err != nil {
		return nil, nil, err
	}

	skills := map[string]lock.Entry{}
	m, err := r.m.Edit(func(m *lock.Manifest) {
		for i, s := range needed {
			entry := entries[i]
			r.warnOfForbidden(s, ranges[s])
			_, l := r.chosen(s)
			if !s.direct() && !registry.LockedCandidate(entry, false).Tagged {
				entry.Tag = "" // it was a rev's, and the manifest no longer holds the skill to it
			}
			entry.Requirement, entry.Dependencies = "", dependenciesOf(l.edges, keys)
			if !s.direct() {
				skills[keys[s]] = entry
			}
			for _, key := range s.keys {
				if request := m.Skills[key]; request.Path == "" {
					if entry.Requirement = request.Requirement(); entries[i].Ref == s.track.Ref {
						entry.Ref = request.Ref.Bare()
					}
					request.Ref.Skill = entry.Ref.Skill
					m.Skills[key] = request
				}
				skills[key] = entry
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	l := r.lock.With(skills)
	if _, differences := l.Compare(m); len(differences) > 0 { // as when two keys hold one skill to two commits
		return nil, nil, fault.New(fault.ResolutionFailed, "no one pin of a skill satisfies all of %s", lock.ManifestFile).
			WithDetails(differences...).WithHint("a project has one version of each skill")
	}
	return m, l, nil
}

// ranges returns all that is asked of each subject, by the manifest and by what was chosen.
func (r *resolution) ranges() map[*subject][]lock.Requirement {
	ranges := map[*subject][]lock.Requirement{}
	for _, s := range r.all {
		if _, l := r.chosen(s); l != nil {
			for _, e := range l.edges {
				ranges[e.on] = append(ranges[e.on], e.versions)
			}
		}
		for _, key := range s.keys {
			ranges[s] = append(ranges[s], r.m.Skills[key].Requirement())
		}
	}
	return ranges
}

func satisfiesAll(entry lock.Entry, ranges []lock.Requirement) bool {
	return !slices.ContainsFunc(ranges, func(versions lock.Requirement) bool { return !entry.Satisfies(versions) })
}

func dependenciesOf(edges []edge, keys map[*subject]string) map[string]lock.Requirement {
	var dependencies map[string]lock.Requirement
	for _, e := range edges {
		if dependencies == nil {
			dependencies = map[string]lock.Requirement{}
		}
		dependencies[keys[e.on]] = e.versions
	}
	return dependencies
}

// assignKeys gives each subject its folder: the manifest's key, else the one it had, else its name.
func (r *resolution) assignKeys(needed []*subject) (map[*subject]string, error) {
	keys, holders := map[*subject]string{}, map[string]*subject{}
	for key, s := range r.byKey {
		keys[s], holders[lock.FolderKey(key)] = s.keys[0], s
	}
	for _, s := range needed {
		if s.direct() {
			continue
		}
		key := s.oldKey
		if _, l := r.chosen(s); key == "" {
			// A renamed skill keeps the name that its dependent knows it by.
			asked := skill.NameOfFolder(s.track.Ref.Path())
			if key = l.pin.Name; asked != "" && asked != skill.NameOfFolder(l.pin.Path) {
				key = asked
			}
		}
		if other := holders[lock.FolderKey(key)]; other != nil {
			return nil, fault.New(fault.ResolutionFailed, "%s and %s would both be installed as %s", other.id, s.id, key).
				WithHint("give one of them another folder: skillmoor add %s --as %s", text.Arg(string(s.id)), text.Arg(s.track.Ref.Provider+"-"+key))
		}
		keys[s], holders[lock.FolderKey(key)] = key, s
	}
	return keys, nil
}

// entryOf returns a subject's entry, less its requirement and dependencies. ranges are all that is asked of it.
func (r *resolution) entryOf(s *subject, ranges []lock.Requirement) (lock.Entry, error) {
	o, l := r.chosen(s)
	if o.locked || s.request.Path != "" {
		return l.pin.Entry, nil
	}
	if same, err := r.staysAsItIs(s, l.pin.Entry, ranges); same || err != nil {
		return *s.track.Locked, err
	}
	entry := l.pin.Entry
	var err error
	entry.Ref, err = currentRef(s.track, l.pin)
	return entry, err
}

// staysAsItIs reports whether a renewed skill keeps its old entry: the content is the
// same, and the old revision is still reachable and allowed.
func (r *resolution) staysAsItIs(s *subject, fresh lock.Entry, ranges []lock.Requirement) (bool, error) {
	old := s.track.Locked
	if s.stance != renewed || old.Digest != fresh.Digest || old.Path != fresh.Path ||
		!satisfiesAll(*old, ranges) ||
		s.goesBy(r.options.latest) && (old.Version != fresh.Version || old.Tag != fresh.Tag) {
		return false, nil
	}
	if notice, err := s.track.Notice(s.oldKey); err != nil || notice.Withdrawn() || r.rules.Judge(policyPin(r.m, s.oldKey, *old, notice)) != nil {
		return false, err
	}
	commit := plumbing.NewHash(old.Revision)
	if old.Tag != "" {
		refs, err := s.track.Provider.Refs()
		return err == nil && refs.Tags[old.Tag] == commit, err
	}
	if old.Branch != "" {
		return s.track.Provider.OnBranch(commit, old.Branch)
	}
	return s.track.Provider.Reaches(commit, "")
}

// currentRef returns the ref that finds a pin in its commit. That is the ref as it was
// asked for, unless the skill has since moved or been renamed, or now has a namesake.
func currentRef(t registry.Track, pin registry.Pin) (lock.Ref, error) {
	found, err := pin.Snapshot.Find(t.Ref, ".")
	switch {
	case registry.Pending(err):
		return t.Ref, err
	case err == nil && found.Path == pin.Path && (!t.Ref.IsPath() || t.Ref.Path() == pin.Path):
		return t.Ref, nil
	case t.Ref.IsPath():
		return lock.PathRef(t.Ref.Provider, pin.Path), nil
	}
	// An old release, from before the skill got the name it is asked for by, changes no ref.
	notices, err := t.Provider.Notices(t.Followed)
	if err != nil || slices.Contains(slices.Collect(maps.Values(notices.Renamed)), t.Ref.Skill) && notices.Renamed[t.Ref.Skill] == "" && notices.Renamed[pin.Name] != "" {
		return t.Ref, err
	}
	return pin.Ref(t.Ref.Provider)
}

// narrow replaces the ranges that were opened for the solver with ^ of what it chose.
// A skill that ended on a branch goes back to the range that it had in was.
func narrow(m *lock.Manifest, l *lock.Lock, was *lock.Manifest, keys []string) (*lock.Manifest, error) {
	return m.Edit(func(m *lock.Manifest) {
		for _, key := range keys {
			request, entry := m.Skills[key], l.Skills[key]
			before, candidate := was.Skills[key].Requirement(), registry.LockedCandidate(entry, was.Skills[key].Ref.Range != "")
			switch {
			case before.IsRange() && entry.Satisfies(before):
				request.Ref.Range = string(before)
			case candidate.OwnTag || before.IsRange() && candidate.Version != nil:
				request.Ref.Range = "^" + candidate.Version.String()
			default:
				request.Ref.Range = ""
			}
			entry.Requirement = request.Requirement()
			m.Skills[key], l.Skills[key] = request, entry
		}
	})
}

// withRanges returns the manifest with other ranges for some skills.
func withRanges(m *lock.Manifest, keys []string, versions func(key string) string) (*lock.Manifest, error) {
	return m.Edit(func(m *lock.Manifest) {
		for _, key := range keys {
			request := m.Skills[key]
			request.Ref.Range = versions(key)
			m.Skills[key] = request
		}
	})
}
