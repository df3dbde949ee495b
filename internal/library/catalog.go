package library

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
)

// Catalog says what was searched of one provider, and how old that is.
type Catalog struct {
	Provider    string    `json:"provider"`
	Revision    string    `json:"revision"`
	RefreshedAt time.Time `json:"refreshed_at"`
	AgeSeconds  int64     `json:"age_seconds"`
	SkillCount  int       `json:"skill_count"`
	Unreadable  int       `json:"unreadable"`
}

// catalog is the index of a provider's skills at the tip of its branch.
type catalog struct {
	Catalog
	index    *search.Index
	warnings []fault.Warning
}

// catalogsOf returns the catalogs of the providers, or of only one. It leaves out those
// that the error is about.
func (r *Reader) catalogsOf(ctx context.Context, s *state, only string, refresh bool) ([]*catalog, error) {
	names := slices.Sorted(maps.Keys(s.Manifest().Providers))
	if only != "" {
		names = []string{only}
	}
	options := registry.Options{Network: registry.Lazy, Progress: r.options.Progress, Terminal: r.options.Terminal}
	if r.options.Offline {
		options.Network = registry.Offline
	} else if refresh {
		options.Network = registry.Fresh
	}
	catalogs, err := registry.Concurrently(names, func(name string) (*catalog, error) {
		slot, _ := s.catalogs.LoadOrStore(name, new(watched[*catalog]))
		return slot.(*watched[*catalog]).get(func(*watch) (*catalog, error) { // the state watches the cache
			reg, err := registry.New(options)
			if err != nil {
				return nil, err
			}
			defer reg.Close()
			c, err := s.catalogOf(ctx, reg.Provider(name, s.Manifest().Providers[name].Source), refresh)
			if err == nil {
				c.warnings = append(c.warnings, reg.Warnings()...)
			}
			return c, err
		})
	})
	catalogs = slices.DeleteFunc(catalogs, func(c *catalog) bool { return c == nil })
	for _, c := range catalogs {
		r.warn(c.warnings...)
	}
	return catalogs, err
}

func (s *state) catalogOf(ctx context.Context, provider *registry.Provider, refresh bool) (*catalog, error) {
	branch := s.Manifest().Providers[provider.Name].Branch
	name := strings.Join([]string{"catalog of", provider.Name, provider.Source.Identity(), branch}, " ")
	c := &catalog{index: s.index(name)}
	contents, err := registry.Do(ctx, func() (search.Contents, error) { return contentsOf(ctx, provider, branch, c.index) })
	switch {
	case err == nil && (c.index == nil || c.index.Stamp != contents.Stamp):
		if c.index, err = search.Update(ctx, s.Cache(), name, c.index, contents); err != nil {
			return nil, err
		}
	case err == nil:
	case c.index != nil && !refresh && fault.Is(err, fault.CacheMiss, fault.FetchFailed):
		// Some other command has seen a newer tip, whose manifests cannot be had now.
		contents.Edition = c.index.Edition
		c.warnings = append(c.warnings, fault.Warn("catalog-behind", "%s has changed since its catalog was fetched", provider.Name).
			WithHint("run skillmoor cache refresh --provider %s", text.Arg(provider.Name)))
	case fault.Is(err, fault.CacheMiss):
		return nil, fault.New(fault.CacheMiss, "the catalog of %s is not in the cache", provider.Name).
			WithHint("run skillmoor cache refresh --provider %s", text.Arg(provider.Name))
	default:
		return nil, err
	}
	problems, err := c.index.Problems()
	c.Catalog = Catalog{Provider: provider.Name, Revision: contents.Revision, RefreshedAt: contents.RefreshedAt, SkillCount: c.index.Count, Unreadable: len(problems)}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// contentsOf lists a provider's skills, unless the index, which may be nil, is current.
func contentsOf(ctx context.Context, provider *registry.Provider, branch string, index *search.Index) (contents search.Contents, err error) {
	tip, _, err := provider.Branch(branch)
	if err != nil {
		return contents, err
	}
	refs, _ := provider.Refs() // Branch has had them
	stamp := store.DigestOf(fmt.Append(nil, tip.Revision, refs.Tags))
	contents.Edition = search.Edition{Stamp: string(stamp), Revision: tip.Revision.String(), RefreshedAt: refs.RefreshedAt}
	if index != nil && index.Stamp == contents.Stamp {
		return contents, nil
	}
	notices, noticesErr := provider.Notices(branch)
	stock, err := tip.Stock(search.Files)
	plugins, pluginsErr := tip.Plugins()
	if fault.Is(pluginsErr, fault.ManifestInvalid, fault.LimitExceeded) {
		contents.Problems, pluginsErr = append(contents.Problems, search.ProblemAt("marketplace.json", pluginsErr)), nil
	}
	if err := errors.Join(err, noticesErr, pluginsErr); err != nil {
		return contents, err
	}
	taken := map[string]bool{}
	for _, unread := range stock {
		ref := unread.Ref
		ref.Provider, taken[skill.NameOfFolder(unread.Path)] = provider.Name, true
		contents.Entries = append(contents.Entries, search.Entry{
			Location: search.Location{Origin: search.Catalog, Ref: ref.String(), Provider: provider.Name, Path: unread.Path},
			Stamp:    unread.Stamp,
			Read: func() (*search.Document, error) {
				return registry.Do(ctx, func() (*search.Document, error) { return readOffered(unread) })
			},
			Releases: func(card search.Card) (releases []search.Release) {
				for _, edition := range unread.Editions(refs, notices, card.Name, card.Version) {
					releases = append(releases, releaseOf(edition.Version, edition.Notice))
				}
				return releases
			},
		})
	}
	for _, plugin := range plugins {
		if plugin.Broken == nil && !taken[plugin.Name] { // a ref with that name would be the skill's
			contents.Entries = append(contents.Entries, entryOfPlugin(provider.Name, plugin))
		}
	}
	return contents, nil
}

func entryOfPlugin(provider string, plugin *registry.Plugin) search.Entry {
	bundle := &skill.Skill{Name: plugin.Name, Kind: skill.KindBundle, Description: plugin.Description, Version: plugin.Version}
	return search.Entry{
		Location: search.Location{
			Origin: search.Catalog, Ref: provider + ":" + plugin.Name, Provider: provider, Path: "marketplace.json#" + plugin.Name,
			Releases: []search.Release{releaseOf("", registry.DefaultNotice(plugin.Version))},
		},
		Stamp: fmt.Sprintf("plugin %q %q %q", plugin.Name, plugin.Description, plugin.Version),
		Read: func() (*search.Document, error) {
			return search.Read(bundle, func(string) ([]byte, error) { return nil, nil })
		},
	}
}

func readOffered(unread *registry.Unread) (*search.Document, error) {
	s, err := unread.Read()
	if err != nil {
		return nil, err
	}
	if s.Internal && unread.Path != "." {
		return nil, search.ErrUnlisted
	}
	return search.Read(s, unread.File)
}
