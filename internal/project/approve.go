package project

import (
	"context"
	"slices"

	"github.com/skillmoor/skillmoor/internal/audit"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Approvals is the outcome of Approve.
type Approvals struct {
	Skills []Approval `json:"skills"`
	Undone bool       `json:"undone"`
	DryRun bool       `json:"dry_run"`
}

// Approval is one digest, and the findings that approving it clears.
type Approval struct {
	Name     string          `json:"name"`
	Pin      string          `json:"pin"`
	Digest   store.Digest    `json:"digest"`
	Findings []audit.Finding `json:"findings"`
}

// Approve records in the policy that some skills' very content was reviewed, or takes that back.
func (p *Project) Approve(ctx context.Context, names []string, undo, dryRun bool) (*Approvals, error) {
	if err := p.open(ctx, access{write: !dryRun}); err != nil {
		return nil, err
	}
	specimens, err := p.specimens(ctx, names)
	if err != nil {
		return nil, err
	}
	approvals, err := registry.Each(ctx, specimens, func(s specimen) (Approval, error) {
		if undo && !slices.ContainsFunc(sortedKeys(p.manifest.Policy.Approved), func(name string) bool { return slices.Contains(p.manifest.Policy.Approved[name], s.pin.Digest) }) {
			return Approval{}, fault.New(fault.NotFound, "%s %s is not approved in %s", s.key, s.entry.Label(), lock.ManifestFile)
		}
		findings, err := audit.All(s.Content, s.entry.Permissions)
		return Approval{s.key, s.entry.Label(), s.pin.Digest, findings}, err
	})
	if err != nil {
		return nil, err
	}
	m, err := p.manifest.Edit(func(m *lock.Manifest) {
		for _, a := range approvals {
			if listed := m.Policy.Approved[a.Name]; !undo && !slices.Contains(listed, a.Digest) {
				m.Policy.Approved[a.Name] = append(slices.Clone(listed), a.Digest)
			}
			for name, listed := range m.Policy.Approved {
				if rest := slices.DeleteFunc(slices.Clone(listed), func(d store.Digest) bool { return undo && d == a.Digest }); len(rest) == 0 {
					delete(m.Policy.Approved, name)
				} else {
					m.Policy.Approved[name] = rest
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return &Approvals{approvals, undo, dryRun}, p.saveFiles(m, p.lock, dryRun)
}
