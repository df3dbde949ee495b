package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skillmoor/skillmoor/internal/bundle"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Bundled is what a bundle holds.
type Bundled struct {
	File string `json:"file"`
	// Digest is the SHA-256 of the file, to compare at the far end.
	Digest store.Digest   `json:"digest"`
	Skills []BundledSkill `json:"skills"`
	DryRun bool           `json:"dry_run,omitempty"`
}

// BundledSkill is one of its lock entries.
type BundledSkill struct {
	Name string `json:"name"`
	lock.Entry
}

func bundled(file string, l *lock.Lock, hash hash.Hash) *Bundled {
	b := &Bundled{File: file, Digest: store.Sum(hash.Sum(nil)).Digest()}
	for _, key := range sortedKeys(l.Skills) {
		b.Skills = append(b.Skills, BundledSkill{key, l.Skills[key]})
	}
	return b
}

// ExportBundle writes the named skills, or all, with their dependencies, to a file.
func (p *Project) ExportBundle(ctx context.Context, names []string, file string, dryRun bool) (*Bundled, error) {
	if err := cmp.Or(checkOutput(file), p.open(ctx, access{network: registry.Lazy})); err != nil {
		return nil, err
	}
	keys, err := p.keysOf(names)
	if err := cmp.Or(err, p.lock.Check(p.manifest)); err != nil {
		return nil, err
	}
	m, l, err := p.extract(keys)
	if err == nil {
		err = p.checkNotices(m, l, every)
	}
	if err != nil {
		return nil, err
	}
	objects, err := p.objectsOf(ctx, m, l)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	write := func(out io.Writer) error { return bundle.Write(io.MultiWriter(out, hash), m, l, objects) }
	if dryRun {
		err = write(io.Discard)
	} else {
		err = replaceWith(file, rebuildable, write)
	}
	if err != nil {
		return nil, err
	}
	result := bundled(file, l, hash)
	result.DryRun = dryRun
	return result, nil
}

// extract returns the project files of a project that has only some skills, or with no keys all but its own.
func (p *Project) extract(keys []string) (*lock.Manifest, *lock.Lock, error) {
	if len(keys) == 0 {
		keys = sortedKeys(p.manifest.Skills)
	}
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		if p.lock.Skills[key].IsPath() {
			p.warn(fault.Warn("not-bundled", "%s is the project's own, and has no revision, so it is not in the bundle", key))
		}
		return p.lock.Skills[key].IsPath()
	})
	if len(keys) == 0 {
		return nil, nil, fault.New(fault.NotFound, "there is no pinned skill to put in a bundle").WithHint("skillmoor list shows the project's skills")
	}
	skills := map[string]lock.Entry{}
	empty, _ := lock.ParseManifest(nil, p.root) // nothing always parses
	m, err := empty.Edit(func(m *lock.Manifest) {
		m.Agents = p.manifest.Agents
		isNamed := among(keys)
		for _, key := range p.lock.Closure(keys...) {
			entry := p.lock.Skills[key]
			if request, direct := p.manifest.Skills[key]; direct {
				m.Skills[key] = request
			} else if isNamed(key) { // here it is only a dependency, and there it may have no dependent
				m.Skills[key] = lock.Request{Ref: entry.Ref, Rev: entry.Revision}
				entry.Requirement = m.Skills[key].Requirement()
			}
			skills[key] = entry
			if !entry.IsPath() {
				m.Providers[entry.Ref.Provider] = p.manifest.Providers[entry.Ref.Provider]
			}
		}
	})
	return m, new(lock.Lock).With(skills), err
}

// checkPinned proves each pinned skill's files against the lock, which takes all that installing it does.
func (p *Project) checkPinned(ctx context.Context, m *lock.Manifest, l *lock.Lock, keys []string) error {
	_, err := registry.Each(ctx, keys, func(key string) (_ struct{}, err error) {
		if !l.Skills[key].IsPath() {
			w, _ := p.want(m, l, key) // only a path skill can fail
			_, _, err = w.write()
		}
		return
	})
	return err
}

// objectsOf returns, by provider, the git objects that installing a lock reads.
func (p *Project) objectsOf(ctx context.Context, m *lock.Manifest, l *lock.Lock) (map[string][]registry.Object, error) {
	if err := p.checkPinned(ctx, m, l, sortedKeys(l.Skills)); err != nil {
		return nil, err
	}
	objects := map[string][]registry.Object{}
	for _, name := range sortedKeys(m.Providers) { // one at a time, since two names may share a repository
		var mu sync.Mutex
		watched, err := registry.New(registry.Options{Network: registry.Offline, Trace: func(o registry.Object) {
			mu.Lock()
			defer mu.Unlock()
			objects[name] = append(objects[name], o)
		}})
		if err != nil {
			return nil, err
		}
		keys := slices.DeleteFunc(sortedKeys(l.Skills), func(key string) bool { return l.Skills[key].Ref.Provider != name })
		if err := (&Project{registry: watched}).checkPinned(ctx, m, l, keys); err != nil {
			return nil, err
		}
		revisions := map[string]bool{}
		for _, key := range keys {
			revisions[l.Skills[key].Revision] = true
		}
		objects[name] = slices.DeleteFunc(objects[name], func(o registry.Object) bool { return !revisions[o.Commit.String()] })
	}
	return objects, nil
}

// checkOutput refuses to write a bundle over anything but a bundle.
func checkOutput(file string) error {
	info, err := os.Stat(file)
	if parent, parentErr := os.Stat(filepath.Dir(file)); file == "-" || parentErr != nil || !parent.IsDir() || err == nil && !info.Mode().IsRegular() {
		return fault.New(fault.Usage, "%s cannot be a file", file).WithHint("give a name such as skills.tar.gz, in a folder that exists")
	} else if absent(err) || err == nil && info.Size() == 0 {
		return nil
	}
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if _, err := bundle.Open(in, file, string(filepath.Separator)); fault.Is(err, fault.Usage) {
		return fault.New(fault.WouldOverwrite, "%s exists, and is not a bundle", file).WithHint("give another name, or delete it")
	}
	return nil
}
