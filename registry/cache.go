package registry

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/store"
)

// Cached is what the cache holds from one provider.
type Cached struct {
	Provider    string    `json:"provider"`
	Source      string    `json:"source"`
	Revision    string    `json:"revision"`
	SkillCount  int       `json:"skill_count"`
	Bytes       int64     `json:"bytes"`
	RefreshedAt time.Time `json:"refreshed_at"`
	CacheDir    string    `json:"cache_dir"`
}

// CachedProviders returns the providers that the cache holds something from: those of
// known, and the others under the names they were first fetched by.
func (r *Registry) CachedProviders(known []*Provider) ([]*Provider, error) {
	all, err := r.cache.AllObjects()
	var providers []*Provider
	for _, objects := range all {
		from, _ := originOf(objects).Read()
		if i := slices.IndexFunc(known, func(p *Provider) bool { return p.objects.Dir() == objects.Dir() }); i >= 0 {
			providers = append(providers, known[i])
		} else if src, err := source.Parse(from.Source, ""); err == nil {
			providers = append(providers, r.Provider(from.Provider, src))
		}
	}
	slices.SortFunc(providers, func(a, b *Provider) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Source.URL, b.Source.URL))
	})
	return providers, err
}

// Cached describes what the cache holds from the provider: at the tip of a branch, or
// of the default one, or else at the first commit that was fetched.
func (p *Provider) Cached(branch string) (Cached, error) {
	from, _ := originOf(p.objects).Read()
	entry := Cached{Provider: p.Name, Source: p.Source.URL, Bytes: p.objects.Size(), RefreshedAt: from.FetchedAt, CacheDir: p.objects.Dir()}
	snapshot := p.Snapshot(plumbing.NewHash(from.Revision))
	if refs, err := p.Refs(); err == nil {
		entry.RefreshedAt = refs.RefreshedAt
		if tip, _, err := p.Branch(branch); err == nil && p.objects.Has(tip.Revision) {
			snapshot = tip
		}
	}
	if !snapshot.Revision.IsZero() {
		entry.Revision = snapshot.Revision.String()
	}
	// Without the manifests, the count is that of the folders which have one.
	catalog, err := snapshot.Catalog(".")
	if err == nil {
		entry.SkillCount = len(catalog.Offers)
	} else if v, err := snapshot.survey("."); err == nil {
		entry.SkillCount = len(slices.DeleteFunc(slices.Clone(v.places), func(p *place) bool { return v.isFixture(p.dir.path) }))
	}
	return entry, onlyPending(err)
}

// Keep names a skill at a commit that must survive pruning.
type Keep struct {
	Provider *Provider
	Commit   plumbing.Hash
	Path     string
}

// Prune drops every git object that the kept skills do not need. The Registry must be Offline.
func (r *Registry) Prune(kept []Keep) error {
	needed := map[string]map[plumbing.Hash]bool{}
	for _, keep := range kept {
		dir := keep.Provider.objects.Dir()
		if needed[dir] == nil {
			needed[dir] = map[plumbing.Hash]bool{}
		}
		keep.trace(needed[dir])
	}
	all, err := r.cache.AllObjects()
	for _, objects := range all {
		if ids := needed[objects.Dir()]; ids == nil {
			err = errors.Join(err, objects.Remove())
		} else {
			err = errors.Join(err, objects.Keep(func(id plumbing.Hash) bool { return ids[id] }))
		}
	}
	return errors.Join(err, r.cache.RemoveIndexes(), r.cache.RemoveAbandoned())
}

// trace adds the objects that are read in finding and installing the skill. What is
// absent or damaged already is not this function's concern.
func (k Keep) trace(ids map[plumbing.Hash]bool) {
	surveyed := ids[k.Commit]
	s := newSnapshot(tracingView{&gitView{k.Provider, k.Commit}, func(o Object) { ids[o.ID] = true }}, "", "", k.Commit)
	if !surveyed {
		_, _ = s.survey(".")
	}
	_, _ = s.Package(k.Path)
}

// Checkout returns a folder in the cache with the package's files, read-only.
func (r *Registry) Checkout(p *Package) (string, error) {
	listing, err := p.Listing()
	if err != nil {
		return "", err
	}
	return r.cache.Checkout(listing, func(dir string) error {
		_, err := p.Write(dir)
		return err
	})
}

// CheckoutFile returns a read-only copy, in the cache, of one file of a snapshot.
func (r *Registry) CheckoutFile(s *Snapshot, name string) (string, error) {
	n, err := s.resolve(name)
	if err != nil {
		return "", err
	}
	size, err := s.view.size(n)
	if err != nil {
		return "", err
	}
	base := path.Base(name)
	dir, err := r.Checkout(&Package{snapshot: s, files: []file{{base, n}}, sizes: []int64{size}})
	return filepath.Join(dir, base), err
}

// Objects returns what the cache holds from the provider.
func (p *Provider) Objects() *store.Objects { return p.objects }

// Fetched reports whether anything was asked of the provider, because the cache lacked it.
func (p *Provider) Fetched() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.asked) > 0
}
