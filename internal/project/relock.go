package project

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// relock returns the lock for a manifest. It pins only what the manifest added or changed.
func (p *Project) relock(ctx context.Context, m *lock.Manifest) (*lock.Lock, error) {
	renamed := map[lock.Ref]lock.Entry{}
	for key, entry := range p.lock.Skills {
		if _, asked := m.Skills[key]; !asked {
			renamed[entry.Ref] = entry
		}
	}
	keys := sortedKeys(m.Skills)
	entries, err := registry.Each(ctx, keys, func(key string) (lock.Entry, error) {
		entry, locked := p.lock.Skills[key]
		if !locked {
			entry = renamed[m.Skills[key].Ref.Bare()]
		}
		return p.pin(m, key, entry)
	})
	skills := make(map[string]lock.Entry, len(keys))
	for i, key := range keys {
		skills[key] = entries[i]
	}
	return p.lock.With(skills), err
}

// pin returns the entry for one request, which is the old one if that still fits.
func (p *Project) pin(m *lock.Manifest, key string, old lock.Entry) (lock.Entry, error) {
	request := m.Skills[key]
	if request.Path != "" {
		return lock.Entry{Path: request.Path}, nil
	}
	provider := p.provider(m, request.Ref.Provider)
	if old.Requirement.IsRange() && request.Requirement().IsRange() {
		old.Requirement = request.Requirement()
	}
	if old.Ref.Skill == request.Ref.Skill && m.Fits(request, old) && old.Requirement == request.Requirement() {
		old.Ref = request.Ref.Bare()
		if m.SameSource(old) {
			return old, nil
		}
		// A provider that moved keeps its pins, if the new repository has them.
		if moved, err := provider.Reaches(plumbing.NewHash(old.Revision), old.Branch); moved || err != nil {
			old.Source = provider.Source.URL
			return old, err
		}
	}
	pin, err := provider.Pin(request.Ref.Bare(), request.Requirement(), m.Providers[request.Ref.Provider].Branch)
	if err != nil {
		return lock.Entry{}, err
	}
	entry, err := entryOf(request.Ref.Bare(), m.Providers[request.Ref.Provider].Source.URL, pin)
	if entry.Requirement = request.Requirement(); err == nil && len(pin.Dependencies) > 0 {
		p.warn(fault.Warn("dependencies", "%s depends on %v, which are not added with it", key, sortedKeys(pin.Dependencies)))
	}
	return entry, err
}

// entryOf returns the lock entry for a pin.
func entryOf(ref lock.Ref, source string, pin registry.Pin) (lock.Entry, error) {
	pkg, err := pin.Snapshot.Package(pin.Path)
	if err != nil {
		return lock.Entry{}, err
	}
	files, err := pkg.Listing()
	return lock.Entry{
		Ref: ref, Version: pin.Version, Source: source, Path: pin.Path, Tag: pin.Tag, Branch: pin.Branch,
		Revision: pin.Snapshot.Revision.String(), Tree: pkg.Tree.String(), Digest: files.Digest(),
		Claims: lock.ClaimsOf(pkg.Skill, files),
	}, err
}
