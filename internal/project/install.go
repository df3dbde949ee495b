package project

import (
	"context"
	"path/filepath"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// Initialized is the outcome of Init.
type Initialized struct {
	Dir     string   `json:"dir"`
	Agents  []string `json:"agents"`
	Created bool     `json:"created"`
	Changed bool     `json:"changed"`
	DryRun  bool     `json:"dry_run"`
}

// Init creates the project files in this folder. Where they exist, it only sets the agents given.
func (p *Project) Init(ctx context.Context, agents []string, dryRun bool) (*Initialized, error) {
	if err := p.open(ctx, access{write: !dryRun, optional: true, here: true}); err != nil {
		return nil, err
	}
	agents, err := p.parseAgents(agents)
	if err != nil {
		return nil, err
	}
	m, err := p.manifest.Edit(func(m *lock.Manifest) {
		if m.Agents == nil || len(agents) > 0 {
			m.Agents = p.firstAgents(agents)
		}
	})
	if err != nil {
		return nil, err
	}
	if outer := nearest(filepath.Dir(p.root), lock.ManifestFile); outer != "" && !p.exists && !p.options.Global {
		p.warn(fault.Warn("nested-project", "this folder is inside the project in %s, and is now a project of its own", outer))
	}
	return &Initialized{p.root, m.Agents, !p.exists, m != p.manifest, dryRun}, p.saveAhead(ctx, m, p.lock, dryRun)
}

// Install makes the agent folders match the lock. Unless frozen, it first locks what the
// manifest added or changed.
func (p *Project) Install(ctx context.Context, frozen bool, options ChangeOptions) (*Report, error) {
	err := p.open(ctx, access{write: !options.DryRun})
	if err != nil {
		return nil, err
	}
	l := p.lock
	if frozen {
		err = l.Check(p.manifest)
	} else {
		l, err = p.relock(ctx, p.manifest)
	}
	if err != nil {
		return nil, err
	}
	return p.change(ctx, p.manifest, l, nil, options)
}

// Lock writes the lock without installing. It also repairs one with merge conflict markers.
func (p *Project) Lock(ctx context.Context, dryRun bool) (*Report, error) {
	if err := p.open(ctx, access{write: !dryRun, merge: true}); err != nil {
		return nil, err
	}
	l, err := p.relock(ctx, p.manifest)
	if err != nil {
		return nil, err
	}
	return p.report(&plan{manifest: p.manifest, lock: l}, nil, dryRun), p.saveAhead(ctx, p.manifest, l, dryRun)
}

// CheckLock only compares the lock with the manifest.
func (p *Project) CheckLock(ctx context.Context) (*Report, error) {
	if err := p.open(ctx, access{}); err != nil {
		return nil, err
	}
	return &Report{Locked: len(p.lock.Skills)}, p.lock.Check(p.manifest)
}

// Remove takes skills out of the manifest, the lock and the agent folders.
func (p *Project) Remove(ctx context.Context, names []string, options ChangeOptions) (*Report, error) {
	if err := p.open(ctx, access{write: !options.DryRun}); err != nil {
		return nil, err
	}
	keys, err := p.keysOf(names)
	if err != nil {
		return nil, err
	}
	m, err := p.manifest.Edit(func(m *lock.Manifest) {
		for _, key := range keys {
			delete(m.Skills, key)
		}
	})
	if err != nil {
		return nil, err
	}
	l, err := p.relock(ctx, m)
	if err != nil {
		return nil, err
	}
	return p.change(ctx, m, l, keys, options)
}

// keysOf returns the keys of the project's skills that have the given names or refs.
func (p *Project) keysOf(names []string) ([]string, error) {
	keys := make([]string, len(names))
	for i, name := range names {
		key, found := p.keyOf(name)
		if !found {
			return nil, fault.New(fault.NotFound, "this project has no skill named %s", name).
				WithHint("%s", text.Suggest(name, sortedKeys(p.manifest.Skills), "skillmoor list shows its skills"))
		}
		keys[i] = key
	}
	return keys, nil
}

// keyOf returns the key of the project's skill with the given name or ref.
func (p *Project) keyOf(name string) (string, bool) {
	_, asked := p.manifest.Skills[name]
	if _, locked := p.lock.Skills[name]; asked || locked {
		return name, true
	}
	ref, err := lock.ParseRef(name)
	if err != nil || ref.Provider == "" {
		return "", false
	}
	ref = legalRef(ref.Bare())
	for _, key := range sortedKeys(p.manifest.Skills) {
		if legalRef(p.manifest.Skills[key].Ref.Bare()) == ref {
			return key, true
		}
	}
	for _, key := range sortedKeys(p.lock.Skills) {
		entry := p.lock.Skills[key]
		if entry.Ref == ref || entry.Ref.Provider == ref.Provider && ref.IsPath() && ref.Path() == entry.Path {
			return key, true
		}
	}
	return "", false
}
