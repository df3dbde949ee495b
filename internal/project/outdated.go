package project

import (
	"cmp"
	"context"
	"slices"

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
	// Latest is the newest release, if a range or another skill keeps update from it and its content differs.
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
	asked := map[string]bool{}
	for _, key := range keys {
		asked[key] = failures[key] == nil
	}
	r, solveErr := p.resolve(ctx, p.manifest, resolveOptions{renew: func(key string) bool { return asked[key] }})
	standings, err := registry.Each(ctx, keys, func(key string) (Standing, error) {
		entry := p.lock.Skills[key]
		standing := Standing{Name: key, Ref: entry.Ref, Status: NotAnswered, Locked: releaseOf(entry)}
		if err := cmp.Or(failures[key], solveErr); err != nil {
			standing.Note = fault.List(err)[0].Headline()
			return standing, err
		}
		return r.standing(cmp.Or(r.byKey[key], r.byOldKey[key]), standing)
	})
	return &Freshnesses{standings}, err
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
		track := registry.Track{Provider: p.provider(p.manifest, entry.Ref.Provider), Ref: entry.Ref, Followed: p.manifest.Providers[entry.Ref.Provider].Branch, Locked: &entry}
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

func (r *resolution) standing(s *subject, standing Standing) (Standing, error) {
	o, l := r.chosen(s)
	old := r.lock.Skills[standing.Name]
	if o == nil {
		standing.Status, standing.Note = Behind, "an update would leave nothing that needs it"
		return standing, nil
	}
	wanted := l.pin.Entry
	notices, err := s.track.Provider.Notices(s.track.Followed)
	if err != nil {
		return standing, err
	}
	notice := notices.AboutEntry(standing.Name, old)
	latest, err := r.latest(s, wanted)
	if err != nil {
		return standing, err
	}
	if standing.Latest = latest; notice.Status != registry.Active {
		standing.Note = notice.String()
	}
	switch {
	case r.removed(s):
		standing.Status = Dropped
	case wanted.Path != old.Path:
		standing.Status, standing.Wanted, standing.Note = Moved, releaseOf(wanted), "now at "+wanted.Path
	case republished(old, wanted):
		standing.Status, standing.Wanted, standing.Note = Behind, releaseOf(wanted), "the tag "+old.Tag+" was moved"
	case wanted.Digest != old.Digest || notice.Withdrawn() && !o.locked:
		standing.Status, standing.Wanted = Behind, releaseOf(wanted)
	default:
		standing.Status = Current
	}
	return standing, nil
}

// latest returns the newest release in the skill's best family, if it is past wanted and differs from it.
func (r *resolution) latest(s *subject, wanted lock.Entry) (*Release, error) {
	if s.request.Requirement().Holds() || s.sibling != nil {
		return nil, nil
	}
	requirement := lock.Any
	if s.request.Ref.Range != "" || r.ranged[s.oldKey] {
		requirement = ">=0.0.0"
	}
	pin, err := s.track.Best(requirement, true)
	if err != nil || pin.Entry.Digest == wanted.Digest {
		if registry.Pending(err) || fault.Is(err, fault.FetchFailed, fault.CacheMiss) {
			return nil, err
		}
		return nil, nil
	}
	newest, chosen := registry.LockedCandidate(pin.Entry, true), registry.LockedCandidate(wanted, false)
	if newest.Version == nil || chosen.Version != nil && chosen.OwnTag == newest.OwnTag && !newest.Version.GreaterThan(chosen.Version) {
		return nil, nil
	}
	return releaseOf(pin.Entry), nil
}
