// Package registry answers "what exists?": which skills a provider holds, at which
// versions, and with which files.
//
// Every question is answered from the cache. One that the cache cannot answer yet fails
// with an error that says what is missing, and [Each] fetches that and asks again. So the
// logic reads as if everything were local, and a thousand questions asked together cost
// the same few round trips as one. Ask inside [Each] or [Do].
package registry

import (
	"maps"
	"slices"
	"sync"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/store"
)

// Network says when a Registry may contact providers.
type Network int

const (
	// Fresh asks each provider for its current branches and tags, once.
	Fresh Network = iota
	// Lazy contacts a provider only for what the cache lacks.
	Lazy
	// Offline contacts no provider.
	Offline
)

// Progress is told of transfers as they happen.
type Progress interface {
	// Start announces a fetch from a provider, and returns the functions to call with each
	// step forward and at the end.
	Start(provider string) (advance func(Advance), done func())
}

// Advance is a step forward in a fetch.
type Advance = gitfetch.Advance

// Terminal is how the terminal is lent to git or ssh.
type Terminal = gitfetch.Terminal

// Options configure a Registry.
type Options struct {
	// CacheDir is the absolute folder of the cache. It defaults to the user's.
	CacheDir string
	Network  Network
	Progress Progress // may be nil
	// Terminal is nil unless there is a user who can be asked for a password.
	Terminal Terminal
	// Trace, if set, is told of each object that a snapshot needs, perhaps more than once and on any goroutine.
	Trace func(Object)
}

// Registry is the providers that one command deals with. It is safe for concurrent use.
type Registry struct {
	cache    *store.Cache
	network  Network
	progress Progress
	terminal Terminal
	trace    func(Object)

	mu        sync.Mutex
	providers map[string]*Provider
	warnings  []fault.Warning
}

// New returns a Registry. It touches neither the disk nor the network.
func New(options Options) (*Registry, error) {
	r := &Registry{cache: store.At(options.CacheDir), network: options.Network, progress: options.Progress, terminal: options.Terminal, trace: options.Trace, providers: map[string]*Provider{}}
	var err error
	if options.CacheDir == "" {
		r.cache, err = store.Locate()
	}
	return r, err
}

// Close ends the connections that are still open. The Registry makes new ones if it is used again.
func (r *Registry) Close() {
	r.mu.Lock()
	providers := slices.Collect(maps.Values(r.providers))
	r.mu.Unlock()
	for _, p := range providers {
		p.fetching.Lock()
		if p.remote != nil {
			p.remote.Close()
		}
		p.fetching.Unlock()
	}
}

// Cache returns the cache that the Registry reads and fills.
func (r *Registry) Cache() *store.Cache { return r.cache }

// Open returns the provider at a URL, or in an absolute folder, under the given name.
func (r *Registry) Open(name, url string) (*Provider, error) {
	src, err := source.Parse(url, "")
	if err != nil {
		return nil, err
	}
	return r.Provider(name, src), nil
}

// Provider returns the provider at src. The name is what messages call it.
func (r *Registry) Provider(name string, src source.Source) *Provider {
	r.mu.Lock()
	defer r.mu.Unlock()
	// By URL, not by identity: a plain http:// provider must not answer for an https:// one.
	key := src.URL + "\x00" + src.Dir
	if r.providers[key] == nil {
		r.providers[key] = newProvider(r, name, src)
	}
	return r.providers[key]
}

// Warnings returns what the user should know of the fetching so far.
func (r *Registry) Warnings() []fault.Warning {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.warnings
}

func (r *Registry) warn(w fault.Warning) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, w)
}
