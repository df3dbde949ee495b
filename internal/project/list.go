package project

import (
	"context"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Listed is the project's locked skills.
type Listed struct {
	Skills []ListedSkill `json:"skills"`
}

// ListedSkill is a lock entry, and how it stands on this machine.
type ListedSkill struct {
	Name string `json:"name"`
	lock.Entry
	Active      bool       `json:"active"`
	InstalledAt *time.Time `json:"installed_at"`
	State       State      `json:"state"`
	Folders     []string   `json:"folders"`
}

// Stale is the state of a lock entry that no longer answers the manifest.
const Stale State = "stale"

// List returns the locked skills. It uses no network.
func (p *Project) List(ctx context.Context) (*Listed, error) {
	if err := p.open(ctx, access{network: registry.Offline}); err != nil {
		return nil, err
	}
	return p.list(ctx)
}

func (p *Project) list(ctx context.Context) (*Listed, error) {
	for _, outdated := range fault.List(p.lock.Check(p.manifest)) {
		p.warn(fault.Warn("lock-outdated", "%s: %s", outdated.Message, outdated.Details[0]).WithHint("skillmoor install"))
	}
	pl, err := p.plan(ctx, p.manifest, p.lock, trustStamps)
	if err != nil {
		return nil, err
	}
	steps := map[string][]*step{}
	for _, w := range pl.wants {
		steps[w.key] = pl.stepsOf(w)
	}
	listed := &Listed{}
	for _, key := range sortedKeys(p.lock.Skills) {
		s := ListedSkill{Name: key, Entry: p.lock.Skills[key], Active: !p.manifest.Skills[key].Inactive, State: Stale}
		if folders, current := steps[key]; current {
			s.State = stateOf(folders)
		}
		for _, folder := range steps[key] {
			if s.Folders = append(s.Folders, folder.label); folder.owned != nil && folder.state != Missing {
				s.InstalledAt = &folder.owned.InstalledAt
			}
		}
		listed.Skills = append(listed.Skills, s)
	}
	return listed, nil
}
