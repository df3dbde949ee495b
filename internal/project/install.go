package project

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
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
	m, l := p.manifest, p.lock
	if options.frozen = frozen; frozen {
		err = l.Check(m)
	} else {
		m, l, err = p.relock(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	return p.change(ctx, m, l, nil, options)
}

// Lock writes the lock without installing. It also repairs one with merge conflict markers.
func (p *Project) Lock(ctx context.Context, options ChangeOptions) (*Report, error) {
	if err := p.open(ctx, access{write: !options.DryRun, merge: true}); err != nil {
		return nil, err
	}
	m, l, err := p.relock(ctx, p.manifest)
	if err != nil {
		return nil, err
	}
	pl := &plan{manifest: m, lock: l}
	if pl.wants, err = p.wants(ctx, m, l); err == nil {
		err = cmp.Or(p.checkNotices(m, l, none), p.enforce(ctx, pl, every, options))
	}
	if err != nil {
		return nil, err
	}
	return p.report(pl, nil, options.DryRun), p.saveAhead(ctx, m, l, options.DryRun)
}

// CheckLock only compares the lock with the manifest, and with what the path skills depend on.
func (p *Project) CheckLock(ctx context.Context) (*Report, error) {
	if err := p.open(ctx, access{network: registry.Offline}); err != nil {
		return nil, err
	}
	wants, err := p.wants(ctx, p.manifest, p.lock)
	errs := []error{p.lock.Check(p.manifest), err}
	for _, w := range wants {
		if err == nil && w.local != nil {
			errs = append(errs, w.check(nil))
		}
	}
	return &Report{Locked: len(p.lock.Skills)}, errors.Join(errs...)
}
