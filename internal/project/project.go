// Package project is skillmoor's operations: each plans a change, then applies it.
// It owns the agent folders.
package project

import (
	"maps"
	"slices"
	"sync"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Options say which project to work on, and how.
type Options struct {
	// Dir is the project's folder. If it is empty, the project is the nearest folder at or
	// above the working directory that has a skills.toml.
	Dir string
	// Global selects the user's own skills in place of a project's.
	Global  bool
	Offline bool
	Mode    Mode
	// RefsOnly keeps an argument from naming a folder or a repository, for a caller who is not the user.
	RefsOnly bool
	Progress registry.Progress
	// Terminal is nil where nobody can be asked for a password.
	Terminal registry.Terminal
	// Waiting is called if another process has the project, before waiting for it.
	Waiting func()
	// Confirm asks the user a yes-or-no question. It is nil where nobody can be asked.
	Confirm func(headline string, details []string) bool
	// Pick has the user choose among the skills of a source, and returns their places in the list. It is nil likewise.
	Pick func(source string, items []Pickable) ([]int, error)
}

// Project is one project, for one operation. Close it afterwards.
type Project struct {
	options Options
	cwd     string
	home    string // only if global
	root    string // the folder of skills.toml, with no symlink in its path
	repo    string // the git repository around it, or else root
	exists  bool   // whether it has a skills.toml yet

	manifest  *lock.Manifest
	lock      *lock.Lock
	lockData  []byte            // the file as it is; nil if there is none
	onDisk    map[string][]byte // what each project file held when it was last read or written
	registry  *registry.Registry
	release   func()
	cached    func() (*registry.Registry, error) // the cache alone, whatever the operation may fetch
	keysByRef func() map[lock.Ref]string
	byOrigin  func() map[origin]lock.Entry
	placed    func() map[string]placement // by the files as they were read

	newPacks    []string          // the policy-packs that this change moves
	signatures  sync.Map          // by the digest of the file
	unreachable map[string]bool   // providers that outdated has given up on
	linking     map[string]string // keys that are to be linked to a folder or, with none, unlinked

	mu       sync.Mutex
	warnings []fault.Warning
	warned   map[fault.Warning]bool
}

// New returns the project that the options select. The operation reads it.
func New(options Options) *Project {
	p := &Project{options: options, release: func() {}, warned: map[fault.Warning]bool{}}
	p.keysByRef, p.byOrigin = sync.OnceValue(p.indexRefs), sync.OnceValue(p.indexOrigins)
	p.placed = sync.OnceValue(func() map[string]placement { return placements(p.manifest, p.lock) })
	p.cached = sync.OnceValues(func() (*registry.Registry, error) { return registry.New(registry.Options{Network: registry.Offline}) })
	return p
}

// Close ends its connections, and lets other processes change the project.
func (p *Project) Close() {
	if p.release(); p.registry != nil {
		p.registry.Close()
	}
}

// Warnings returns what the operation has to say besides its result.
func (p *Project) Warnings() []fault.Warning {
	if p.registry == nil {
		return p.warnings
	}
	return slices.Concat(p.registry.Warnings(), p.warnings)
}

func (p *Project) warn(warnings ...fault.Warning) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range warnings {
		if !p.warned[w] {
			p.warnings, p.warned[w] = append(p.warnings, w), true
		}
	}
}

// provider returns one of the manifest's providers. The URL is always the manifest's:
// a lock cannot send skillmoor anywhere else.
func (p *Project) provider(m *lock.Manifest, name string) *registry.Provider {
	return p.registry.Provider(name, m.Providers[name].Source)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// trackIn returns the track of the skill that a ref names among some providers.
func (p *Project) trackIn(providers map[string]lock.Provider, ref lock.Ref) registry.Track {
	provider := providers[ref.Provider]
	return registry.Track{Provider: p.registry.Provider(ref.Provider, provider.Source), Ref: ref.Bare(), Followed: provider.Branch}
}

// lockedTrack returns the track of a pinned skill.
func (p *Project) lockedTrack(m *lock.Manifest, entry lock.Entry) registry.Track {
	track := p.trackIn(m.Providers, entry.Ref)
	track.Locked = &entry
	return track
}
