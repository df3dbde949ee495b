package project

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
)

// Remove takes skills out of the manifest, the lock and the agent folders.
func (p *Project) Remove(ctx context.Context, names []string, options ChangeOptions) (*Report, error) {
	if err := p.open(ctx, access{write: !options.DryRun}); err != nil {
		return nil, err
	}
	keys, err := p.keysOf(names)
	if err != nil {
		return nil, err
	}
	if err := p.checkDirect(keys); err != nil {
		return nil, err
	}
	m, err := p.manifest.Edit(func(m *lock.Manifest) { p.drop(m, names) })
	if err != nil {
		return nil, err
	}
	m, l, err := p.relock(ctx, m)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if _, stays := l.Skills[key]; stays && len(m.Skills[key].Plugins) == 0 {
			p.warn(fault.Warn("still-needed", "%s stays, as a dependency of %s", key, strings.Join(l.Dependents(key), ", ")))
		}
	}
	return p.change(ctx, m, l, keys, options)
}

// checkDirect refuses skills that are in the project only because others need them.
func (p *Project) checkDirect(keys []string) error {
	for _, key := range keys {
		_, direct := p.manifest.Skills[key]
		dependents := slices.DeleteFunc(p.lock.Dependents(key), func(other string) bool { return slices.Contains(keys, other) })
		if !direct && len(dependents) > 0 {
			return fault.New(fault.Usage, "%s is here only as a dependency of %s", key, strings.Join(dependents, ", ")).
				WithHint("name the skill that needs it; skillmoor why %s shows the chain", key)
		}
	}
	return nil
}

// SetActive puts skills in the agent folders, or keeps them out. They stay locked and cached.
func (p *Project) SetActive(ctx context.Context, names []string, active bool, options ChangeOptions) (*Report, error) {
	if err := p.open(ctx, access{write: !options.DryRun}); err != nil {
		return nil, err
	}
	keys, err := p.keysOf(names)
	if err := cmp.Or(err, p.checkDirect(keys)); err != nil {
		return nil, err
	}
	m, err := p.manifest.Edit(func(m *lock.Manifest) {
		for _, key := range keys {
			if request, direct := m.Skills[key]; direct {
				request.Inactive = !active
				m.Skills[key] = request
			}
		}
	})
	if err != nil {
		return nil, err
	}
	m, l, err := p.relock(ctx, m)
	if err != nil {
		return nil, err
	}
	placed := placements(m, l)
	for _, key := range keys {
		needing := slices.DeleteFunc(l.Dependents(key), func(other string) bool { return placed[other].active == nil })
		if !active && len(needing) > 0 {
			p.warn(fault.Warn("still-needed", "%s is needed by %s, which stays active", key, strings.Join(needing, ", ")))
		}
	}
	return p.change(ctx, m, l, keys, options)
}
