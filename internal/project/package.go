package project

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Package is one version of a skill, for reading. If it is locked, it was checked against the lock.
type Package struct {
	Details
	Skill  *skill.Skill
	Notice registry.Notice
	Trust  lock.Trust
	// Listing is its files, sorted by path. It is nil if only its manifests are at hand.
	Listing store.Listing

	found *found
}

func (f *found) asPackage(notice registry.Notice) *Package {
	return &Package{Details: f.details(), Skill: f.offer.Skill, Notice: notice, Trust: trustOf(&policy.Policy{}, policy.Pin{}, notice, false), Listing: f.files, found: f}
}

// Size returns the length of one of the files.
func (p *Package) Size(name string) int64 {
	size, _ := p.found.pkg.Size(name)
	return size
}

// Read returns one of the files, which is hashed anew: a folder can change at any time.
// It is nil if there is no such file, or it is larger than the limit.
func (p *Package) Read(ctx context.Context, name string, limit int64) ([]byte, error) {
	i, found := slices.BinarySearchFunc(p.Listing, name, func(f store.File, name string) int { return strings.Compare(f.Path, name) })
	if !found {
		return nil, nil
	}
	data, err := registry.Do(ctx, func() ([]byte, error) { return p.found.pkg.ReadUpTo(name, limit) })
	if err == nil && data != nil && sha256.Sum256(data) != p.Listing[i].Sum {
		return nil, fault.New(fault.DigestMismatch, "%s of %s changed while it was being read", name, p.Name).WithHint("ask again")
	}
	return data, err
}

// Package returns a skill of the project, or of one of its providers. Offline, a skill
// that was only ever seen in a catalog is described from its manifests there.
func (p *Project) Package(ctx context.Context, name string) (*Package, error) {
	f, err := p.find(ctx, name)
	if ref, refErr := lock.ParseRef(name); fault.Is(err, fault.CacheMiss) && refErr == nil && ref.Range == "" {
		if key, locked := p.keyOf(name); locked && p.answers(key, name) {
			f, err = registry.Do(ctx, func() (*found, error) { return p.findHeld(key) })
		} else if atTip := p.findAtTip(ctx, ref.Legal()); atTip != nil {
			f, err = atTip, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return f.asPackage(f.notice()), nil
}

// notice returns what the skill's provider was last seen to say of it.
func (f *found) notice() registry.Notice {
	if f.provider == nil {
		return registry.DefaultNotice(f.entry.Version)
	}
	return f.track().KnownNotice(f.provider.KnownNotices(f.followed()), f.key)
}

// findAtTip returns the one skill that a ref names in the cached catalogs, or nil.
func (p *Project) findAtTip(ctx context.Context, ref lock.Ref) *found {
	var matches []*found
	for _, name := range sortedKeys(p.manifest.Providers) {
		if ref.Provider != "" && ref.Provider != name {
			continue
		}
		track := p.trackIn(p.manifest.Providers, lock.Ref{Provider: name, Skill: ref.Skill})
		offer, err := registry.Do(ctx, track.AtTip)
		if err != nil {
			continue
		}
		entry := lock.Entry{Ref: track.Ref, Source: track.Provider.Source.URL, Path: offer.Path, Revision: offer.Snapshot.Revision.String(), Version: offer.Version}
		w := &want{key: offer.Name, entry: entry, claims: lock.ClaimsOf(offer.Skill, nil), manifest: p.manifest, provider: track.Provider}
		matches = append(matches, &found{want: w, offer: offer})
	}
	if len(matches) != 1 {
		return nil
	}
	f := matches[0]
	p.warn(fault.Warn("not-fetched", "only the manifests of %s are cached, at the tip of its branch, so its files and digest are unknown", f.entry.Ref).
		WithHint("run skillmoor fetch %s", text.Arg(f.entry.Ref.String())))
	return f
}
