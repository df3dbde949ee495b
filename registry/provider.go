package registry

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Provider is a git repository that holds skills.
type Provider struct {
	Name   string
	Source source.Source

	registry *Registry
	objects  *store.Objects

	fetching sync.Mutex // held for a whole fetch; guards remote
	remote   gitfetch.Remote
	advance  atomic.Pointer[func(Advance)]
	from     source.Source // where it is really read

	mu        sync.Mutex
	refs      *Refs
	asked     map[plumbing.Hash]bool // commits and blobs that the remote was asked for
	searched  map[string]bool        // history queries that it was asked
	snapshots map[plumbing.Hash]*Snapshot
	notices   memo[*Notices] // by branch
	pointers  sync.Map       // a blob's plumbing.Hash to the *store.Large that it points to, or nil
	unserved  sync.Map       // store.Large to why the provider does not have it
	trees     sync.Map       // plumbing.Hash to []gitfetch.TreeEntry
}

// Refs are a provider's branches and tags as they were at some moment.
type Refs struct {
	gitfetch.Refs
	RefreshedAt time.Time

	versions func() tagIndex
	// Tips returns the distinct commits that the branches and tags lead to.
	Tips func() []plumbing.Hash
}

// cachedRefs is Refs as the cache keeps them.
type cachedRefs struct {
	Default        string
	Branches, Tags map[string]string
	RefreshedAt    time.Time
}

// origin is the cache's note of where its objects came from.
type origin struct {
	Provider, Source, Revision string
	FetchedAt                  time.Time
}

func newProvider(r *Registry, name string, src source.Source) *Provider {
	return &Provider{
		Name: name, Source: src, from: src, registry: r, objects: r.cache.Objects(src.Identity()),
		asked: map[plumbing.Hash]bool{}, searched: map[string]bool{}, snapshots: map[plumbing.Hash]*Snapshot{},
	}
}

func originOf(o *store.Objects) store.Record[origin]   { return store.RecordOf[origin](o, "origin") }
func refsOf(o *store.Objects) store.Record[cachedRefs] { return store.RecordOf[cachedRefs](o, "refs") }

func newRefs(refs gitfetch.Refs, at time.Time) *Refs {
	return &Refs{Refs: refs, RefreshedAt: at, Tips: sync.OnceValue(refs.Tips), versions: sync.OnceValue(func() tagIndex { return indexTags(refs.Tags) })}
}

// Refs returns the provider's branches and tags.
func (p *Provider) Refs() (*Refs, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refs == nil && p.registry.network != Fresh {
		if c, ok := refsOf(p.objects).Read(); ok {
			refs := gitfetch.Refs{Default: c.Default, Branches: convert(c.Branches, plumbing.NewHash), Tags: convert(c.Tags, plumbing.NewHash)}
			p.refs = newRefs(refs, c.RefreshedAt)
		}
	}
	if p.refs == nil {
		return nil, p.await(&missing{refs: true}, "the list of branches and tags")
	}
	return p.refs, nil
}

func convert[A, B any](from map[string]A, f func(A) B) map[string]B {
	to := make(map[string]B, len(from))
	for key, value := range from {
		to[key] = f(value)
	}
	return to
}

// Assume has the provider take the given refs for its own, in place of asking for them.
func (p *Provider) Assume(refs gitfetch.Refs) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refs = newRefs(refs, time.Now())
}

// ReadFrom has the provider read a repository on this machine, which is a copy of its own.
func (p *Provider) ReadFrom(dir string) { p.from = source.FromDir(dir) }

// Branch returns the snapshot at the tip of a branch, or of the default one if name is
// empty, and the branch's name.
func (p *Provider) Branch(name string) (*Snapshot, string, error) {
	refs, err := p.Refs()
	if err != nil {
		return nil, "", err
	}
	name = cmp.Or(name, refs.Default)
	if tip, ok := refs.Branches[name]; ok {
		return p.Snapshot(tip), name, nil
	}
	switch branches := slices.Sorted(maps.Keys(refs.Branches)); {
	case len(branches) == 0:
		return nil, "", fault.New(fault.NotFound, "%s has no branches", p.Name).WithHint("push a commit to %s", p.Source.URL)
	case name == "":
		return nil, "", fault.New(fault.NotFound, "%s has no default branch", p.Name).WithHint("choose one, as in --branch %s", text.Arg(branches[0]))
	default:
		return nil, "", fault.New(fault.NotFound, "%s has no branch named %s", p.Name, name).
			WithHint("%s", text.Suggest(name, branches, "its default branch is "+refs.Default))
	}
}

// Snapshot returns the provider's content at a commit.
func (p *Provider) Snapshot(commit plumbing.Hash) *Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.snapshots[commit] == nil {
		_, repo := p.Source.Names()
		var v view = &gitView{provider: p, commit: commit}
		if p.registry.trace != nil {
			v = tracingView{v.(*gitView), p.registry.trace}
		}
		p.snapshots[commit] = newSnapshot(v, p.Name, repo, commit)
	}
	return p.snapshots[commit]
}

// GoOnline is the hint of an error that says only what the cache lacks.
const GoOnline = "run this once without --offline"

// await returns the error that has m fetched or, offline, the one that says what is not cached.
func (p *Provider) await(m *missing, what string) error {
	if p.registry.network == Offline {
		return fault.New(fault.CacheMiss, "the cache lacks %s of %s", what, p.Name).WithHint(GoOnline)
	}
	m.provider = p
	return m
}

// repairing turns damage in the cache into a repair, after which the object is merely missing.
func (p *Provider) repairing(err error) error {
	if errors.Is(err, store.ErrDamaged) {
		return &missing{provider: p, repair: true}
	}
	return err
}

func (p *Provider) wasAsked(id plumbing.Hash) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.asked[id]
}
