package project

import (
	"context"
	"slices"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Listed is the project's locked skills.
type Listed struct {
	Skills []ListedSkill `json:"skills"`
	// Tokens is roughly what the names and descriptions of the active skills cost an agent on every turn.
	Tokens int `json:"tokens"`
}

// ListedSkill is a lock entry, and how it stands on this machine.
type ListedSkill struct {
	Name string `json:"name"`
	lock.Entry
	Active      bool       `json:"active"`
	InstalledAt *time.Time `json:"installed_at"`
	State       State      `json:"state"`
	Folders     []string   `json:"folders"`
	Tokens      int        `json:"tokens"` // 0 if it is neither installed nor cached
}

// Stale is the state of a lock entry that no longer answers the manifest.
const Stale State = "stale"

// List returns the locked skills. It uses no network.
func (p *Project) List(ctx context.Context) (*Listed, error) {
	if err := p.open(ctx, access{network: registry.Offline}); err != nil {
		return nil, err
	}
	return p.list(ctx, every)
}

func (p *Project) list(ctx context.Context, chosen func(key string) bool) (*Listed, error) {
	p.warnIfOutdated()
	if err := p.checkNotices(p.manifest, p.lock, none); err != nil {
		return nil, err
	}
	pl, err := p.planFor(ctx, p.manifest, p.lock, trustStamps, chosen)
	if err != nil {
		return nil, err
	}
	steps := map[string][]*step{}
	for _, w := range pl.wants {
		steps[w.key] = pl.stepsOf(w)
	}
	tokens := map[string]int{}
	counts, _ := registry.Each(ctx, pl.wants, func(w *want) (int, error) { return tokensOf(w, steps[w.key]), nil })
	for i, w := range pl.wants {
		tokens[w.key] = counts[i]
	}
	listed, placed := &Listed{}, p.placed()
	for _, key := range sortedKeys(p.lock.Skills) {
		if !chosen(key) {
			continue
		}
		s := ListedSkill{Name: key, Entry: p.lock.Skills[key], Active: placed[key].active != nil, State: Stale, Tokens: tokens[key]}
		if s.Active {
			listed.Tokens += s.Tokens
		}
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

func (p *Project) warnIfOutdated() {
	for _, outdated := range fault.List(p.lock.Check(p.manifest)) {
		p.warn(fault.Warn("lock-outdated", "%s: %s", outdated.Message, outdated.Details[0]).WithHint("skillmoor install"))
	}
}

// tokensOf estimates the tokens of a skill's name and description, at four bytes each.
func tokensOf(w *want, steps []*step) int {
	if w.broken != nil || w.claims.Kind != "" {
		return 0
	}
	var s *skill.Skill
	if i := slices.IndexFunc(steps, func(s *step) bool { return s.state == Installed || s.state == Linked }); i >= 0 {
		s, _ = readInstalled(steps[i].dir)
	} else if pkg, err := w.source(); err == nil {
		s = pkg.Skill
	}
	if s == nil {
		return 0
	}
	return (len(w.key) + len(s.Description) + 3) / 4
}
