package project

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Freshness is how a pin stands to its provider.
type Freshness string

// The answers of Outdated.
const (
	Current     Freshness = "current"
	Behind      Freshness = "outdated"
	Moved       Freshness = "moved"
	Dropped     Freshness = "removed"
	NotAnswered Freshness = "unknown"
)

// Freshnesses is how every pin stands. It is returned with the errors too.
type Freshnesses struct {
	Skills []Standing `json:"skills"`
}

// Standing is how one pin stands.
type Standing struct {
	Name   string    `json:"name"`
	Ref    lock.Ref  `json:"ref"`
	Status Freshness `json:"status"`
	Locked *Release  `json:"locked"`
	// Wanted is what update would pin, if that is something else.
	Wanted *Release `json:"wanted"`
	// Latest is the newest release, if something keeps update from it and its content differs.
	Latest *Release `json:"latest"`
	Note   string   `json:"note,omitempty"`
}

// Release is a pin in brief.
type Release struct {
	Label    string       `json:"label"`
	Version  string       `json:"version,omitempty"`
	Revision string       `json:"revision"`
	Path     string       `json:"path"`
	Digest   store.Digest `json:"digest"`
}

func releaseOf(entry lock.Entry) *Release {
	return &Release{entry.Label(), entry.Version, entry.Revision, entry.Path, entry.Digest}
}

// Outdated compares the content of each pin with what update would choose.
func (p *Project) Outdated(ctx context.Context, names []string) (*Freshnesses, error) {
	if err := p.open(ctx, access{}); err != nil {
		return nil, err
	}
	keys, err := p.keysOf(names)
	if err := cmp.Or(err, p.lock.Check(p.manifest)); err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		keys = sortedKeys(p.lock.Skills)
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return p.lock.Skills[key].IsPath() })

	failures := p.reachProviders(ctx, keys)
	standings, errs := p.standings(ctx, slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return failures[key] != nil }))
	maps.Copy(failures, errs)
	all := &Freshnesses{}
	var failed []error
	for _, key := range keys {
		if failures[key] != nil {
			standings[key] = Standing{Status: NotAnswered, Note: fault.List(failures[key])[0].Headline()}
		}
		standing := standings[key]
		standing.Name, standing.Ref, standing.Locked = key, p.lock.Skills[key].Ref, releaseOf(p.lock.Skills[key])
		all.Skills, failed = append(all.Skills, standing), append(failed, failures[key])
	}
	return all, errors.Join(failed...)
}

// standings resolves as update would for some skills. If that fails, it tries each half by
// itself, so that one skill's trouble leaves only that skill unknown.
func (p *Project) standings(ctx context.Context, keys []string) (map[string]Standing, map[string]error) {
	standings, failures := map[string]Standing{}, map[string]error{}
	r, err := p.resolve(ctx, p.manifest, resolveOptions{renew: among(keys)})
	if err != nil && len(keys) > 1 && ctx.Err() == nil {
		for half := range slices.Chunk(keys, (len(keys)+1)/2) {
			some, errs := p.standings(ctx, half)
			maps.Copy(standings, some)
			maps.Copy(failures, errs)
		}
		return standings, failures
	}
	var ranges map[*subject][]lock.Requirement
	if err == nil {
		ranges = r.ranges()
	}
	list, errs := registry.EachAlone(ctx, keys, func(key string) (Standing, error) {
		if err != nil {
			return Standing{}, err
		}
		s := r.under(key)
		return r.standing(s, p.lock.Skills[key], ranges[s])
	})
	for i, key := range keys {
		standings[key], failures[key] = list[i], cmp.Or(errs[i], context.Cause(ctx))
	}
	return standings, failures
}

// reachProviders asks for what any answer about the skills needs, and returns why not, by
// key. So one provider or skill that fails leaves only its own answers unknown.
func (p *Project) reachProviders(ctx context.Context, keys []string) map[string]error {
	failures := map[string]error{}
	p.unreachable = map[string]bool{}
	_, errs := registry.EachAlone(ctx, keys, func(key string) (struct{}, error) {
		entry := p.lock.Skills[key]
		if p.options.Offline {
			return struct{}{}, fault.New(fault.CacheMiss, "only the providers can say what is current").WithHint("leave out --offline")
		}
		track := p.lockedTrack(p.manifest, entry)
		_, err := track.Best(cmp.Or(entry.Requirement, lock.Any), true)
		if fault.Is(err, fault.NotFound, fault.ResolutionFailed) { // those are answers
			_, err = track.Candidates(cmp.Or(entry.Requirement, lock.Any), registry.BestFamily)
		}
		return struct{}{}, err
	})
	for i, key := range keys {
		if failures[key] = errs[i]; fault.Is(errs[i], fault.FetchFailed, fault.ProviderNotFound, fault.CacheMiss) {
			p.unreachable[p.lock.Skills[key].Ref.Provider] = true
		}
	}
	return failures
}

func (r *resolution) standing(s *subject, old lock.Entry, ranges []lock.Requirement) (Standing, error) {
	o, l := r.chosen(s)
	if o == nil || s.track.Locked == nil {
		return Standing{Status: Behind, Note: "an update would leave nothing that needs it"}, nil
	}
	wanted := l.pin.Entry
	notice, noticeErr := s.track.Notice(s.oldKey)
	latest, why, latestErr := r.latest(s, wanted)
	dropped, droppedErr := leftItsBranch(s, wanted)
	if err := errors.Join(noticeErr, latestErr, droppedErr); err != nil {
		return Standing{}, err
	}
	standing := Standing{Status: Current, Latest: latest, Note: why}
	if notice.Status != registry.Active {
		standing.Note = notice.String()
	}
	switch better, why := r.passedOver(s, ranges); {
	case r.removed(s):
		standing.Status = Dropped
	case o.locked && s.lostItsTag():
		standing.Status, standing.Note = Dropped, "the tag "+old.Tag+" was deleted"
	case wanted.Path != old.Path:
		standing.Status, standing.Wanted, standing.Note = Moved, releaseOf(wanted), "now at "+wanted.Path
	case republished(old, wanted):
		standing.Status, standing.Wanted, standing.Note = Behind, releaseOf(wanted), "the tag "+old.Tag+" was moved, so update needs --force"
	case wanted.Digest != old.Digest || notice.Withdrawn() && !o.locked:
		standing.Status, standing.Wanted = Behind, releaseOf(wanted)
	case better != nil && r.rules.Judge(policyPin(r.m, s.oldKey, *better, registry.Notice{})) != nil:
		standing.Latest, standing.Note = releaseOf(*better), why
	case better != nil:
		standing.Status, standing.Latest, standing.Note = Behind, releaseOf(*better), why
	case dropped:
		standing.Status, standing.Note = Dropped, "it is no longer on the provider's branch"
	}
	return standing, nil
}

// leftItsBranch reports whether the provider's branch has deleted a skill since the tag or
// commit that it is pinned to.
func leftItsBranch(s *subject, pinned lock.Entry) (bool, error) {
	if pinned.Branch != "" {
		return false, nil
	}
	refs, err := s.track.Provider.Refs()
	if err != nil {
		return false, err
	}
	if _, err := s.track.AtTip(); !fault.Is(err, fault.NotFound) {
		return false, unanswered(err)
	}
	return s.track.Provider.OnBranch(plumbing.NewHash(pinned.Revision), cmp.Or(s.track.Followed, refs.Default))
}

// unanswered returns an error only if it means that the provider has yet to answer.
func unanswered(err error) error {
	if registry.Pending(err) || fault.Is(err, fault.FetchFailed, fault.CacheMiss) {
		return err
	}
	return nil
}

// latest returns the best that the skill's provider has, if that is past wanted and differs
// from it, and what keeps update from it.
func (r *resolution) latest(s *subject, wanted lock.Entry) (*Release, string, error) {
	if s.request.Branch != "" {
		return nil, "", nil
	}
	chosen := registry.LockedCandidate(wanted, false)
	requirement := lock.Any
	if chosen.Tagged {
		requirement = ">=0.0.0"
	}
	pin, err := s.track.Best(requirement, true)
	if err != nil || pin.Entry.Digest == wanted.Digest {
		return nil, "", unanswered(err)
	}
	newest := registry.LockedCandidate(pin.Entry, false)
	switch {
	case newest.Tagged && chosen.Tagged && chosen.OwnTag == newest.OwnTag && !newest.Version.GreaterThan(chosen.Version):
		return nil, "", nil
	case s.request.Rev != "":
		return releaseOf(pin.Entry), "it is held to a rev", nil
	case s.sibling != nil:
		return releaseOf(pin.Entry), "it keeps to its dependent's revision", nil
	case newest.OwnTag && !chosen.OwnTag:
		return releaseOf(pin.Entry), "it now has tags of its own, which update --latest moves to", nil
	case !pin.Entry.Satisfies(s.request.Requirement()):
		return releaseOf(pin.Entry), "the latest is outside " + s.request.Ref.Range + ", which update --latest moves", nil
	}
	return releaseOf(pin.Entry), "another skill, or the policy, holds it back; see skillmoor resolve " + s.oldKey, nil
}
