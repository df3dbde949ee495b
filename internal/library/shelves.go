package library

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// shelves are the indexes of a scope, from the one whose copy of a skill should lead.
type shelves struct {
	*state
	indexes  []*search.Index
	catalogs []Catalog
	missing  error // why some of the scope is not among them
}

func (r *Reader) shelves(ctx context.Context, q Query) (*shelves, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	s, err := r.open(ctx)
	switch q.Scope = cmp.Or(q.Scope, InCatalogs); {
	case err != nil:
		return nil, err
	case q.Refresh && r.options.Offline:
		return nil, fault.New(fault.Usage, "refreshing needs the network").WithHint("leave out --offline")
	case (q.Scope == InLock || q.Scope == InCatalogs) && s.Check() != nil:
		return nil, s.Check()
	case q.Provider != "" && s.CheckProvider(q.Provider) != nil:
		return nil, s.CheckProvider(q.Provider)
	}
	sh := &shelves{state: s}
	var catalogs []*catalog
	withCatalogs := q.Scope == InCatalogs || q.Scope == Everywhere
	if withCatalogs { // first, since a fetch may bring news of a locked skill
		catalogs, sh.missing = r.catalogsOf(ctx, s, q.Provider, q.Refresh)
		if errors.Is(sh.missing, store.ErrDamaged) || sh.missing != nil && len(catalogs) == 0 && q.Scope == InCatalogs {
			return nil, sh.missing
		}
		if len(s.Manifest().Providers) == 0 {
			r.warn(fault.Warn("no-providers", "no catalog was searched, since there are no providers here").WithHint("skillmoor provider add NAME URL"))
		}
	}
	locked, err := s.lockedIndex(ctx)
	if sh.indexes = append(sh.indexes, locked); err != nil {
		return nil, err
	}
	if !withCatalogs {
		problems, err := locked.Problems()
		if sh.missing = r.unreadable(problems, locked.Count); err != nil {
			return nil, err
		}
	}
	if q.Scope == InFolders || q.Scope == Everywhere {
		found, err := s.installedSkills(ctx)
		if err != nil {
			return nil, err
		}
		sh.indexes = append(sh.indexes, found.index)
	}
	for _, c := range catalogs {
		described := c.Catalog
		described.AgeSeconds = int64(max(time.Since(c.RefreshedAt), 0).Seconds())
		sh.indexes, sh.catalogs = append(sh.indexes, c.index), append(sh.catalogs, described)
	}
	return sh, r.checkFilter(q, sh.indexes)
}

// checkFilter warns of a filter that no skill passes, which would look like a query that none matches.
func (r *Reader) checkFilter(q Query, indexes []*search.Index) error {
	for _, either := range q.filter().All {
		having := 0
		for _, x := range indexes {
			for _, label := range either {
				skills, err := x.Labelled(label)
				if having += len(skills); err != nil {
					return err
				}
			}
		}
		if label := either[0]; having == 0 {
			warning := fault.Warn("unmatched-filter", "no skill here has the %s %s", label.Facet, label.Value)
			if label.Facet == search.ByRuntime {
				warning = warning.WithHint("%s", agent.Suggest(label.Value))
			}
			r.warn(warning)
		}
	}
	return nil
}

func (sh *shelves) results(q Query, hits []search.Hit) []Result {
	results := make([]Result, len(hits))
	for i, hit := range hits {
		results[i] = sh.result(q, hit)
	}
	return results
}

func (sh *shelves) result(q Query, hit search.Hit) Result {
	at := hit.Location
	result := Result{
		Ref: at.Ref, Provider: at.Provider, Name: hit.Name, Kind: hit.Kind, Description: hit.Description, Version: hit.Version,
		Score: hit.Score, Reasons: hit.Reasons, Invocation: hit.Invocation, Locations: hit.Locations, Locked: at.Origin == search.Locked,
	}
	if len(at.Releases) > 0 {
		release := at.Releases[max(slices.IndexFunc(at.Releases, func(r search.Release) bool { return strings.EqualFold(r.Channel, q.Channel) }), 0)]
		result.Version, result.Channel, result.Status, result.Trust = cmp.Or(release.Version, hit.Version), release.Channel, release.Status, release.Trust
	}
	if result.Locked {
		result.URI = uriOf(at.Provider, at.Key, hit.Name, hit.Entry)
	}
	if at.Origin == search.Catalog { // it may be locked, though its files are not at hand
		_, result.Locked = sh.Pin(lock.PathRef(at.Provider, at.Path).String())
	}
	return result
}
