package library

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// Scope is where to search. Each includes the locked skills.
type Scope string

// The scopes.
const (
	InLock     Scope = "locked"
	InCatalogs Scope = "catalog"
	InFolders  Scope = "installed"
	Everywhere Scope = "all"
)

// The values that a Query's fields can take.
var (
	Scopes = []Scope{InLock, InCatalogs, InFolders, Everywhere}
)

// How many results are given where no number is asked for.
const (
	DefaultLimit      = 10
	DefaultPrimaries  = 3
	DefaultCandidates = 7
)

// Query is a search. A filter that is empty lets everything through.
type Query struct {
	Text  string
	Scope Scope
	// Refresh asks the providers for their current catalogs first.
	Refresh bool

	Provider, Capability, Runtime, Channel string
	Kind                                   skill.Kind
	Trust                                  lock.Trust
}

// Found is the outcome of a search.
type Found struct {
	Query string `json:"query"`
	// Count is the number of results, and Matches about how many there would be with no limit.
	Count    int       `json:"count"`
	Matches  int       `json:"matches"`
	Results  []Result  `json:"results"`
	Catalogs []Catalog `json:"catalogs"`
}

// Result is one skill that a search found.
type Result struct {
	// Ref is empty for a skill that is only in an agent folder.
	Ref         string           `json:"ref"`
	Provider    string           `json:"provider"`
	Name        string           `json:"name"`
	Kind        skill.Kind       `json:"kind"`
	Description string           `json:"description"`
	Version     string           `json:"version"`
	Score       float64          `json:"score"`
	Reasons     []string         `json:"reasons"`
	Locked      bool             `json:"locked"`
	Invocation  skill.Invocation `json:"invocation"`
	Channel     string           `json:"channel,omitempty"`
	Status      string           `json:"status,omitempty"`
	Trust       lock.Trust       `json:"trust,omitempty"`
	// URI is the resource that holds a locked skill's instructions.
	URI       string            `json:"uri,omitempty"`
	Locations []search.Location `json:"locations"`
}

// Search returns the best skills for a query. With an error, it may also return what the
// providers that could be searched have.
func (r *Reader) Search(ctx context.Context, q Query, limit int) (*Found, error) {
	return mending(ctx, r, func() (*Found, error) {
		sh, err := r.shelves(ctx, q)
		if err != nil {
			return nil, err
		}
		hits, matches, err := search.Search(sh.indexes, q.Text, q.filter(), limit)
		if err != nil {
			return nil, err
		}
		return &Found{q.Text, len(hits), matches, sh.results(q, hits), sh.catalogs}, sh.missing
	})
}

// Recommended is the skills that could serve a task. It is advice: the agent chooses.
type Recommended struct {
	Task string `json:"task"`
	// Intent is null where the task does not make it clear.
	Intent        *search.Intent `json:"intent"`
	Primary       []Result       `json:"primary"`
	Complementary []Complement   `json:"complementary"`
	Additional    []Result       `json:"additional"`
	Catalogs      []Catalog      `json:"catalogs"`
}

// Complement is a skill for the words of a task that those before it are not about.
type Complement struct {
	Result
	Covers []string `json:"covers"`
}

// Recommend returns at most the given numbers of primary skills for a task, and of all others
// together. It never recommends a quarantined one.
func (r *Reader) Recommend(ctx context.Context, q Query, primaries, others int) (*Recommended, error) {
	return mending(ctx, r, func() (*Recommended, error) {
		sh, err := r.shelves(ctx, q)
		if err != nil {
			return nil, err
		}
		filter := q.filter()
		filter.None = []search.Label{{Facet: search.ByTrust, Value: string(lock.Quarantined)}}
		advice, err := search.Recommend(sh.indexes, q.Text, filter, primaries, others)
		if err != nil {
			return nil, err
		}
		rec := &Recommended{Task: q.Text, Primary: sh.results(q, advice.Primary), Additional: sh.results(q, advice.Additional), Catalogs: sh.catalogs}
		if advice.Intent != "" {
			rec.Intent = &advice.Intent
		}
		for _, c := range advice.Complementary {
			rec.Complementary = append(rec.Complementary, Complement{sh.result(q, c.Hit), c.Covers})
		}
		return rec, sh.missing
	})
}

func (q Query) check() error {
	return cmp.Or(search.CheckQuery(q.Text), oneOf("scope", q.Scope, Scopes), oneOf("kind", q.Kind, skill.Kinds), oneOf("trust", q.Trust, lock.Trusts))
}

func oneOf[T ~string](what string, value T, choices []T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return fault.New(fault.Usage, "there is no %s %q", what, value).WithHint("%s", text.Suggest(string(value), names, "choose from "+strings.Join(names, ", ")))
}

func (q Query) filter() (f search.Filter) {
	for _, label := range []search.Label{
		{Facet: search.ByProvider, Value: q.Provider}, {Facet: search.ByKind, Value: string(q.Kind)}, {Facet: search.ByCapability, Value: q.Capability},
		{Facet: search.ByRuntime, Value: q.Runtime}, {Facet: search.ByChannel, Value: q.Channel}, {Facet: search.ByTrust, Value: string(q.Trust)},
	} {
		if label.Value == "" {
			continue
		}
		either := []search.Label{label}
		// A skill that names no runtime works in every agent that reads skills.
		if _, isAgent := agent.Find(strings.ToLower(label.Value)); isAgent && label.Facet == search.ByRuntime {
			either = append(either, search.Label{Facet: search.ByRuntime})
		}
		f.All = append(f.All, either)
	}
	return f
}
