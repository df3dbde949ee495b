// Package project is skillmoor's operations: each plans a change, then applies it.
// It owns the agent folders.
package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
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

// access is what an operation needs of the project.
type access struct {
	write    bool // keep other writers out until Close
	optional bool // there need be no skills.toml yet
	here     bool // do not look above the working directory
	merge    bool // accept a lock with conflict markers
	network  registry.Network
}

func (p *Project) open(ctx context.Context, a access) (err error) {
	if mode := p.options.Mode; mode != "" && mode != Highest && mode != HighestApproved {
		return fault.New(fault.Usage, "there is no mode %q", mode).WithHint("the modes are %s and %s", Highest, HighestApproved)
	}
	if p.options.Offline {
		a.network = registry.Offline
	}
	if p.registry != nil {
		p.registry.Close()
	}
	if p.registry, err = registry.New(registry.Options{Network: a.network, Progress: p.options.Progress, Terminal: p.options.Terminal}); err != nil {
		return err
	}
	if err := p.locate(a); err != nil {
		return err
	}
	if a.write {
		if err := os.MkdirAll(p.root, 0o777); err != nil {
			return err
		}
		if p.release, err = exclude(ctx, p.root, p.options.Waiting); err != nil {
			return err
		}
	}
	if err := p.read(a); err != nil {
		return err
	}
	if p.exists {
		p.remember()
	}
	return nil
}

// remember tells the cache of this project, so that pruning keeps its pins. A cache that
// cannot be written cannot be pruned either.
func (p *Project) remember() { _ = p.registry.Cache().Remember(p.root) }

func (p *Project) locate(a access) (err error) {
	if p.cwd, err = os.Getwd(); err != nil {
		return err
	}
	dir, upward, err := p.options.start()
	if err != nil {
		return err
	}
	switch {
	case p.options.Global:
		if p.home, err = os.UserHomeDir(); err != nil {
			return err
		}
	case !upward:
		if info, err := os.Stat(dir); err == nil && !info.IsDir() || err != nil && !a.here {
			return fault.New(fault.Usage, "%s is not a folder", p.options.Dir).WithHint("--project takes the folder that holds %s", lock.ManifestFile)
		}
	case !a.here:
		dir = cmp.Or(nearest(dir, lock.ManifestFile), dir)
	}
	if p.root, err = realPath(dir); err != nil {
		return err
	}
	p.repo = cmp.Or(nearest(p.root, ".git"), p.root)
	return nil
}

// start returns the folder in which to look for the project, and whether to look above it too.
func (o Options) start() (dir string, upward bool, err error) {
	switch {
	case o.Global && o.Dir != "":
		return "", false, fault.New(fault.Usage, "--global and --project name different projects").WithHint("give one of them")
	case o.Global:
		dir, err = os.UserConfigDir()
		return filepath.Join(dir, "skillmoor"), false, err
	}
	dir, err = filepath.Abs(o.Dir)
	return dir, o.Dir == "", err
}

// Files returns every path whose appearing or changing can change which project the
// options select, or what it says.
func (o Options) Files() (paths []string) {
	dir, upward, err := o.start()
	for ; err == nil; dir = filepath.Dir(dir) {
		if paths = append(paths, filepath.Join(dir, lock.ManifestFile), filepath.Join(dir, lock.LockFile)); !upward || dir == filepath.Dir(dir) {
			break
		}
	}
	return paths
}

func (p *Project) read(a access) error {
	data, err := p.readFile(lock.ManifestFile)
	if p.exists = data != nil; err != nil {
		return err
	}
	if err := p.checkExists(); err != nil && !a.optional {
		return err
	}
	if p.manifest, err = lock.ParseManifest(data, p.root); err != nil {
		return err
	}
	p.lock = &lock.Lock{}
	p.lockData, err = p.readFile(lock.LockFile)
	if p.onDisk = map[string][]byte{lock.ManifestFile: data, lock.LockFile: p.lockData}; p.lockData == nil {
		return err
	}
	if !a.merge {
		p.lock, err = lock.Parse(p.lockData)
		return err
	}
	var choices []fault.Warning
	p.lock, choices, err = lock.Merge(p.lockData, p.manifest)
	p.warn(choices...)
	return err
}

func (p *Project) checkExists() error {
	if p.exists || p.options.Global {
		return nil
	}
	where := "here or in any folder above"
	if p.options.Dir != "" {
		where = "in " + p.options.Dir
	}
	return fault.New(fault.Usage, "there is no %s %s", lock.ManifestFile, where).WithHint("start with skillmoor add SOURCE, or skillmoor init")
}

// readFile returns a file of the project, or nil if there is none.
func (p *Project) readFile(name string) ([]byte, error) {
	path, err := p.inside(name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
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
