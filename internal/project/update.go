package project

import (
	"context"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Update moves the named skills, or all of them, to the best versions that their requests
// allow, along with whatever those need. With latest, it moves their ranges too.
func (p *Project) Update(ctx context.Context, names []string, latest bool, options ChangeOptions) (*Report, error) {
	if err := p.open(ctx, access{write: !options.DryRun}); err != nil {
		return nil, err
	}
	keys, err := p.keysOf(names)
	if err != nil {
		return nil, err
	}
	named := setOf(keys)
	renew := func(key string) bool { return len(keys) == 0 || named[key] }

	m, opened := p.manifest, []string(nil)
	resolving := resolveOptions{renew: renew}
	if latest {
		if m, opened, resolving.latest, err = p.openRanges(renew); err != nil {
			return nil, err
		}
	}
	r, err := p.resolve(ctx, m, resolving)
	if err != nil {
		return nil, err
	}
	m, l, err := r.result()
	if err != nil {
		return nil, err
	}
	if m, err = narrow(m, l, p.manifest, opened); err != nil {
		return nil, err
	}
	// Editing the original once, straight to the outcome, leaves unchanged lines as they were.
	if m, err = p.manifest.Edit(func(next *lock.Manifest) { next.Skills = m.Skills }); err != nil {
		return nil, err
	}
	if err := r.reviewUpdate(); err != nil {
		return nil, err
	}
	report, err := p.change(ctx, m, l, append([]string{}, keys...), options)
	if err == nil && p.options.Offline {
		p.warn(fault.Warn("offline", "the providers were not asked, so there may be newer versions than the cache knows"))
	}
	return report, err
}

// openRanges returns the manifest with the ranges of the renewed skills opened to any
// later version, those skills' keys, and the keys of all that may change their family of tags.
func (p *Project) openRanges(renew func(string) bool) (*lock.Manifest, []string, map[string]bool, error) {
	var opened []string
	free := map[string]bool{}
	for _, key := range sortedKeys(p.lock.Skills) {
		request, direct := p.manifest.Skills[key]
		if free[key] = renew(key) && !request.Requirement().Holds(); free[key] && direct && request.Path == "" {
			opened = append(opened, key)
		}
	}
	m, err := withRanges(p.manifest, opened, func(key string) string {
		locked := registry.LockedCandidate(p.lock.Skills[key], true).Version
		switch {
		case p.manifest.Skills[key].Ref.Range == "":
			return ""
		case locked != nil && locked.Prerelease() != "": // the newest stable one may be older
			return ">=" + locked.String()
		}
		return ">=0.0.0"
	})
	return m, opened, free, err
}

// reviewUpdate refuses a release whose content has changed, and says which skills had nowhere to go.
func (r *resolution) reviewUpdate() error {
	for _, s := range r.all {
		o, l := r.chosen(s)
		if o == nil || s.stance != renewed {
			continue
		}
		if old := s.track.Locked; republished(*old, l.pin.Entry) {
			return fault.New(fault.ProvenanceMismatch, "the tag %s was moved, and %s has other content under it than is locked", old.Tag, s.oldKey).
				WithHint("a release should never change, so ask its author; skillmoor diff %s %s shows the change, and removing and adding the skill takes it",
					s.oldKey, text.Arg(old.Ref.String()+"@"+old.Tag))
		}
		if r.removed(s) {
			r.warn(fault.Warn("removed", "%s is no longer in %s, so it stays at %s", s.oldKey, s.track.Ref.Provider, l.pin.Entry.Label()).WithHint("skillmoor remove %s", s.oldKey))
		}
	}
	return nil
}

func republished(old, fresh lock.Entry) bool {
	_, version := registry.ParseTag(old.Tag)
	return version != nil && old.Tag == fresh.Tag && old.Digest != fresh.Digest
}

// removed reports whether a skill would have moved on, had its provider not dropped it.
func (r *resolution) removed(s *subject) bool {
	return slices.ContainsFunc(s.options[:r.solution.Chosen[s.id]], func(o *option) bool {
		l := s.loaded[placeOf(o.Candidate)]
		return l != nil && l.absent != nil && (s.sibling == nil || o.Commit != s.sibling.commit || o.Branch != "")
	})
}
