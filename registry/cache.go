package registry

import (
	"cmp"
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
		entry.SkillCount = len(v.proper())
	}
	return entry, onlyPending(err)
}

// Objects returns what the cache holds from the provider.
func (p *Provider) Objects() *store.Objects { return p.objects }

// Fetched reports whether anything was asked of the provider, because the cache lacked it.
func (p *Provider) Fetched() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.asked) > 0
}
