package project

import (
	"context"
	"iter"
	"strings"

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
	named := among(keys)
	renew := func(key string) bool { return len(keys) == 0 || named(key) }

	m, opened := p.manifest, []string(nil)
	resolving := resolveOptions{renew: renew}
	if latest {
		resolving.latest = renew
		if m, opened, err = p.openRanges(renew); err != nil {
			return nil, err
		}
	}
	r, m, l, err := p.settle(ctx, m, resolving)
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
	r.reviewUpdate()
	report, err := p.change(ctx, m, l, append([]string{}, keys...), options)
	if err == nil && p.options.Offline {
		p.warn(fault.Warn("offline", "the providers were not asked, so there may be newer versions than the cache knows"))
	}
	return report, err
}

// openRanges returns the manifest with the ranges of the renewed skills opened to any
// later version, and those skills' keys.
func (p *Project) openRanges(renew func(string) bool) (*lock.Manifest, []string, error) {
	var opened []string
	for _, key := range sortedKeys(p.lock.Skills) {
		request, direct := p.manifest.Skills[key]
		if renew(key) && direct && request.Path == "" && !request.Requirement().Holds() {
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
	return m, opened, err
}

// reviewUpdate says which skills did not get what their requests would allow.
func (r *resolution) reviewUpdate() {
	ranges := r.ranges()
	for _, s := range r.all {
		o, l := r.chosen(s)
		if o == nil || s.stance != renewed {
			continue
		}
		switch better, why := r.passedOver(s, ranges[s]); {
		case r.removed(s):
			r.warn(fault.Warn("removed", "%s is no longer in %s, so it stays at %s", s.oldKey, s.track.Ref.Provider, l.pin.Entry.Label()).WithHint("skillmoor remove %s", s.oldKey))
		case o.locked && s.lostItsTag():
			r.warn(fault.Warn("removed", "%s stays at %s, though its tag was deleted: nothing else fits", s.oldKey, l.pin.Entry.Label()).WithHint("skillmoor add %s", text.Arg(s.track.Ref.String()+"@*")))
		case better != nil:
			r.warn(fault.Warn("held-back", "%s cannot have %s: %s", s.oldKey, better.Label(), why).WithHint("skillmoor resolve %s", s.oldKey))
		}
	}
}

// outranked returns the loads of the options that the chosen one was second to. An option
// that the solver had no need to look into is left out.
func (r *resolution) outranked(s *subject) iter.Seq2[int, *load] {
	return func(yield func(int, *load) bool) {
		for i, o := range s.options[:r.solution.Chosen[s.id]] {
			if l := s.loaded[o.key()]; l != nil && !yield(i, l) {
				return
			}
		}
	}
}

// removed reports whether a skill would have moved on, had its provider not dropped it.
func (r *resolution) removed(s *subject) bool {
	for i, l := range r.outranked(s) {
		// That a dependent's revision is older than the skill says nothing.
		if o := s.options[i]; l.absent != nil && (s.sibling == nil || o.Commit != s.sibling.commit || o.Branch != "") {
			return true
		}
	}
	return false
}

// passedOver returns a pin with other content that every range allows, and that lost only
// for what it needs itself. It also returns why.
func (r *resolution) passedOver(s *subject, ranges []lock.Requirement) (*lock.Entry, string) {
	_, chosen := r.chosen(s)
	if chosen == nil {
		return nil, ""
	}
	for i, l := range r.outranked(s) {
		entry := l.pin.Entry
		if entry.Digest != "" && entry.Digest != chosen.pin.Entry.Digest && !s.options[i].OnRequest && !l.pin.Notice.Withdrawn() && satisfiesAll(entry, ranges) {
			return &entry, strings.Join(r.solution.Losses(s.id)[i], "; ")
		}
	}
	return nil, ""
}
