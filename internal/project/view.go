package project

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitignore"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// View is a project's locked state as it was at one moment. It uses no network, changes
// nothing, and is safe for concurrent use. Where there is no project, it is empty.
type View struct {
	p *Project
	// Warnings are what there is to say of the project's files.
	Warnings []fault.Warning
	// Pins are the lock's entries that answer the manifest, sorted by key.
	Pins func() []Pin

	rules func() (*policy.Policy, error)
}

// Pin is a locked skill.
type Pin struct {
	Key string
	lock.Entry
	Active bool
	Trust  lock.Trust
	// Notice is what its provider was last seen to say of it.
	Notice registry.Notice
	// Folders are the real paths that it is installed at, if it is as the lock wants.
	Folders []string
}

// OpenView reads the project that the options select.
func OpenView(ctx context.Context, options Options) (*View, error) {
	p := New(options)
	if err := p.open(ctx, access{optional: true, network: registry.Offline}); err != nil {
		return nil, err
	}
	p.warnIfOutdated()
	v := &View{p: p, Warnings: p.Warnings()}
	v.rules = sync.OnceValues(func() (*policy.Policy, error) {
		return p.policyOf(context.WithoutCancel(ctx), p.manifest, p.lock) // it is offline, so nothing waits
	})
	v.Pins = sync.OnceValue(v.pins)
	return v, nil
}

func (v *View) pins() []Pin {
	p := v.p
	keys, _ := p.lock.Compare(p.manifest)
	pins, notices, folders := make([]Pin, len(keys)), p.noticesOn(p.manifest, p.lock), p.folders()
	for i, key := range keys {
		entry, agents := p.lock.Skills[key], p.placed()[key].active
		pins[i] = Pin{Key: key, Entry: entry, Active: agents != nil, Notice: notices[key]}
		if pins[i].Notice.Status == "" {
			pins[i].Notice = registry.DefaultNotice(entry.Version)
		}
		dirs, _ := folders.of(agents, lock.Claims{Kind: v.KindOf(pins[i])}) // install says why an agent folder is of no use
		for _, dir := range dirs {
			pins[i].Folders = append(pins[i].Folders, filepath.Join(dir, key))
		}
	}
	rules, err := v.rules()
	if err != nil { // verify says why; until then, nothing is vouched for
		rules = &policy.Policy{}
	}
	levels, _ := registry.Each(context.Background(), pins, func(pin Pin) (lock.Trust, error) { return v.trustOf(rules, pin), nil })
	for i, level := range levels {
		pins[i].Trust = level
	}
	return pins
}

// KindOf returns a package's kind, which is empty for a skill. For one of the project's own, only its files say.
func (v *View) KindOf(pin Pin) skill.Kind {
	if pin.IsPath() {
		if s, err := readInstalled(v.SourceOf(pin)); err == nil {
			return lock.ClaimsOf(s, nil).Kind
		}
	}
	return pin.Kind
}

func (v *View) trustOf(rules *policy.Policy, pin Pin) lock.Trust {
	judged, signed := policyPin(v.p.manifest, pin.Key, pin.Entry, pin.Notice), false
	if rules.Trust(judged) == lock.Verified {
		if f, err := v.p.findHeld(pin.Key); err == nil {
			_, err = v.p.checkSignature(rules, f.specimenOf(contentOf(f.pkg, f.files)))
			signed = err == nil
		}
	}
	return trustOf(rules, judged, pin.Notice, signed)
}

// Check returns an error if there is no project.
func (v *View) Check() error { return v.p.checkExists() }

// Root returns the project's folder, or else the one where it would be.
func (v *View) Root() string { return v.p.root }

// Manifest returns skills.toml, which must not be changed.
func (v *View) Manifest() *lock.Manifest { return v.p.manifest }

// LockFile returns the content of skills.lock, or nil.
func (v *View) LockFile() []byte { return v.p.lockData }

// Cache returns the cache.
func (v *View) Cache() *store.Cache { return v.p.registry.Cache() }

// CacheDirs returns the folders that change when the cache gains something from the project's providers.
func (v *View) CacheDirs() (dirs []string) {
	for name := range v.p.manifest.Providers {
		dirs = append(dirs, v.p.provider(v.p.manifest, name).Objects().Dir())
	}
	return dirs
}

// CheckProvider returns an error unless the project has a provider of that name.
func (v *View) CheckProvider(name string) error { return checkProvider(v.p.manifest.Providers, name) }

// Label returns a real path as the project's messages give it.
func (v *View) Label(path string) string { return v.p.label(path) }

// Inside returns the real path of something in the project, which no symlink may lead out of.
func (v *View) Inside(name string) (string, error) { return v.p.inside(name) }

// Ignores returns the test for a real path in the project that git ignores.
func (v *View) Ignores() func(path string, isDir bool) bool {
	rules := gitignore.For(v.p.repo)
	return func(path string, isDir bool) bool {
		name, err := filepath.Rel(v.p.repo, path)
		return err != nil || rules.Ignored(filepath.ToSlash(name), isDir, ".")
	}
}

// SourceOf returns the folder of a path skill. For one outside the project, it is a path with nothing below it.
func (v *View) SourceOf(pin Pin) string {
	dir, err := realPath(v.p.manifest.PathOf(lock.Request{Path: pin.Path}))
	if err != nil || !v.p.options.Global && !v.p.holds(dir) {
		return os.DevNull
	}
	return dir
}

// Pin returns the locked skill that a name or ref asks for.
func (v *View) Pin(name string) (Pin, bool) {
	if provider, rest, slashed := strings.Cut(name, "/"); slashed && lock.ValidProvider(provider) {
		name = provider + ":" + rest
	}
	key, known := v.p.keyOf(name)
	if ref, err := lock.ParseRef(name); !known && err == nil && ref.Provider == "" {
		key, known = v.p.keyOf(ref.Legal().Skill)
	}
	i, sound := slices.BinarySearchFunc(v.Pins(), key, func(pin Pin, key string) int { return strings.Compare(pin.Key, key) })
	if !known || !sound || !v.p.answers(key, name) {
		return Pin{}, false
	}
	return v.Pins()[i], true
}

// Open returns a locked skill, from the cache or from an installed folder with its digest.
func (v *View) Open(ctx context.Context, pin Pin) (*Package, error) {
	return registry.Do(ctx, func() (*Package, error) {
		f, err := v.p.findHeld(pin.Key)
		if err != nil {
			return nil, err
		}
		pkg := f.asPackage(pin.Notice)
		pkg.Trust = pin.Trust
		return pkg, nil
	})
}

// Admit returns why a locked skill must not be handed to an agent, or nil.
func (v *View) Admit(pkg *Package) error {
	rules, err := v.rules()
	if err != nil {
		return err
	}
	return v.p.admitFound(rules, pkg.found, pkg.Notice)
}

// AgentFolders returns where any agent looks for skills: in the project, and for the user.
// They need not exist.
func (v *View) AgentFolders() (inProject, ofUser []string) {
	home, homeErr := os.UserHomeDir()
	for _, a := range agent.All() {
		// A plain skills/ is more likely what the project publishes than what it uses.
		used := strings.HasPrefix(a.ProjectDir, ".") || slices.Contains(v.p.manifest.Agents, a.ID)
		if dir := filepath.Join(v.p.root, a.ProjectDir); used && !v.p.options.Global && !slices.Contains(inProject, dir) {
			inProject = append(inProject, dir)
		}
		if dir, ok := a.GlobalDir(home); ok && homeErr == nil && !slices.Contains(ofUser, dir) {
			ofUser = append(ofUser, dir)
		}
	}
	if homeErr == nil { // where Codex users also keep skills
		ofUser = append(ofUser, filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "skills"))
	}
	return inProject, ofUser
}
