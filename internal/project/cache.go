package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// CacheEntries is what the cache holds, by provider.
type CacheEntries struct {
	Entries []registry.Cached `json:"entries"`
}

// CacheList describes what the cache holds, from this project's providers and all others.
func (p *Project) CacheList(ctx context.Context, only string) (*CacheEntries, error) {
	if err := p.open(ctx, access{optional: true, network: registry.Offline}); err != nil {
		return nil, err
	}
	var own []*registry.Provider
	for _, name := range sortedKeys(p.manifest.Providers) {
		own = append(own, p.provider(p.manifest, name))
	}
	providers, err := p.registry.CachedProviders(own)
	if err != nil {
		return nil, err
	}
	if only != "" {
		if providers = slices.DeleteFunc(providers, func(provider *registry.Provider) bool { return provider.Name != only }); len(providers) == 0 {
			return &CacheEntries{}, checkProvider(p.manifest.Providers, only)
		}
	}
	entries, err := registry.Each(ctx, providers, func(provider *registry.Provider) (registry.Cached, error) {
		return provider.Cached(p.manifest.Providers[provider.Name].Branch)
	})
	return &CacheEntries{entries}, err
}

// CacheRefresh fetches the current refs and catalog of each provider, or of only one.
func (p *Project) CacheRefresh(ctx context.Context, only string) (*CacheEntries, error) {
	if p.options.Offline {
		return nil, fault.New(fault.Usage, "refreshing needs the network").WithHint("leave out --offline")
	}
	if err := p.open(ctx, access{}); err != nil {
		return nil, err
	}
	if err := p.registry.Cache().CheckWritable(); err != nil {
		return nil, err
	}
	names := sortedKeys(p.manifest.Providers)
	if only != "" {
		if err := checkProvider(p.manifest.Providers, only); err != nil {
			return nil, err
		}
		names = []string{only}
	}
	entries, err := registry.Each(ctx, names, func(name string) (registry.Cached, error) {
		provider, branch := p.provider(p.manifest, name), p.manifest.Providers[name].Branch
		tip, _, err := provider.Branch(branch)
		if err == nil {
			_, noticesErr := provider.Notices(branch)
			_, stockErr := tip.Stock(search.Files) // so that a search can be offline
			if _, err := tip.Plugins(); registry.Pending(err) {
				stockErr = errors.Join(stockErr, err)
			}
			_, err = tip.Catalog(".")
			err = errors.Join(err, stockErr, noticesErr)
		}
		if err != nil {
			return registry.Cached{}, err
		}
		entry, err := provider.Cached(branch)
		entry.Provider = name
		return entry, err
	})
	return &CacheEntries{slices.DeleteFunc(entries, func(entry registry.Cached) bool { return entry.Provider == "" })}, err
}

// CacheDir is where the cache is.
type CacheDir struct {
	Dir string `json:"cache_dir"`
}

// LocateCache returns where the cache is.
func LocateCache() (*CacheDir, error) {
	cache, err := store.Locate()
	if err != nil {
		return nil, err
	}
	return &CacheDir{cache.Dir()}, nil
}

// CacheChecked is the outcome of VerifyCache.
type CacheChecked struct {
	Objects int `json:"objects"`
	Damaged int `json:"damaged"`
}

// VerifyCache hashes everything in the cache. It drops what is damaged, and then fails.
func VerifyCache() (*CacheChecked, error) {
	cache, err := store.Locate()
	if err != nil {
		return nil, err
	}
	all, err := cache.AllObjects()
	if err != nil {
		return nil, err
	}
	total := &CacheChecked{}
	if total.Damaged, err = cache.RepairCheckouts(); err != nil {
		return nil, err
	}
	indexes, err := cache.RepairIndexes()
	if total.Damaged += indexes; err != nil {
		return nil, err
	}
	for _, objects := range all {
		checked, dropped, err := objects.Repair()
		if err != nil {
			return nil, err
		}
		total.Objects, total.Damaged = total.Objects+checked, total.Damaged+dropped
	}
	if total.Damaged > 0 {
		return total, fault.New(fault.DigestMismatch, "the cache had %s, now dropped", text.Count(total.Damaged, "damaged item")).
			WithHint("nothing more is needed: they are fetched again when they are next used")
	}
	return total, nil
}

// Pruned is the outcome of PruneCache.
type Pruned struct {
	Projects   []string `json:"projects"`
	FreedBytes int64    `json:"freed_bytes"`
	KeptBytes  int64    `json:"kept_bytes"`
}

// PruneCache drops whatever no known project pins. A project is known once any command
// has run in it with this cache.
func (p *Project) PruneCache(ctx context.Context) (*Pruned, error) {
	if err := p.open(ctx, access{optional: true, network: registry.Offline}); err != nil {
		return nil, err
	}
	cache := p.registry.Cache()
	dirs, err := cache.Projects()
	if err != nil {
		return nil, err
	}
	slices.Sort(dirs)
	pruned := &Pruned{}
	var kept []registry.Keep
	digests := map[store.Digest]bool{}
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, lock.ManifestFile)); absent(err) {
			if err := cache.Forget(dir); err != nil {
				return nil, err
			}
			continue
		}
		// Global lifts only the rule on symlinks, which is for writing.
		other := New(Options{Global: true})
		other.root = dir
		if err := other.read(access{merge: true}); err != nil {
			return nil, fault.New(fault.ProjectInvalid, "cannot tell what the project in %s pins", dir).
				WithDetails(fault.List(err)[0].Headline()).WithHint("correct that project first, or delete the whole cache")
		}
		for _, entry := range other.lock.Skills {
			if provider, known := other.manifest.Providers[entry.Ref.Provider]; known {
				digests[entry.Digest] = true
				kept = append(kept, registry.Keep{Provider: p.registry.Provider(entry.Ref.Provider, provider.Source), Commit: plumbing.NewHash(entry.Revision), Path: entry.Path})
			}
		}
		pruned.Projects = append(pruned.Projects, dir)
	}
	before := cache.Size()
	_, err = cache.KeepCheckouts(func(digest store.Digest) bool { return digests[digest] })
	err = errors.Join(err, p.registry.Prune(kept))
	pruned.KeptBytes = cache.Size()
	pruned.FreedBytes = max(before-pruned.KeptBytes, 0)
	return pruned, err
}
