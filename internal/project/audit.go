package project

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/skillmoor/skillmoor/internal/audit"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Audited is what Audit found. It is returned with the errors too.
type Audited struct {
	Skills   []AuditedSkill `json:"skills"`
	Findings []Finding      `json:"findings"`
}

// AuditedSkill is one skill that was looked at.
type AuditedSkill struct {
	Name   string       `json:"name"`
	Digest store.Digest `json:"digest"`
	Signer string       `json:"signer,omitempty"`
	Trust  lock.Trust   `json:"trust"`
	// Cleared is how many findings an approval has cleared.
	Cleared int `json:"cleared"`
}

// Finding is one thing to look at in a skill.
type Finding struct {
	Skill string `json:"skill"`
	audit.Finding
	// Location is the file in the project or, if it is not installed, in its provider.
	Location string `json:"location"`
}

// Audit looks at the locked skills, or at those named, which may also be refs and folders.
func (p *Project) Audit(ctx context.Context, names []string) (*Audited, error) {
	if err := p.open(ctx, access{optional: len(names) > 0, network: registry.Lazy}); err != nil {
		return nil, err
	}
	rules, err := p.policySoFar(ctx, p.manifest)
	if err != nil {
		return nil, err
	}
	specimens, err := p.specimens(ctx, names)
	if err != nil {
		return nil, err
	}
	notices := p.noticesOn(p.manifest, p.lock)
	parts, err := registry.Each(ctx, specimens, func(s specimen) (part Audited, err error) {
		findings, err := audit.All(s.Content, s.entry.Permissions)
		signer, unsigned := p.checkSignature(rules, s)
		part.Skills = []AuditedSkill{{Name: s.key, Digest: s.pin.Digest, Signer: signer, Trust: trustOf(rules, s.pin, notices[s.key], unsigned == nil)}}
		if rules.Approves(s.pin.Digest) {
			part.Skills[0].Cleared, findings = len(findings), nil
		}
		for _, f := range findings {
			part.Findings = append(part.Findings, Finding{s.key, f, path.Join(s.folder, f.File)})
		}
		return part, errors.Join(err, unsigned, p.blocked(rules, s, findings))
	})
	all := &Audited{}
	for _, part := range parts {
		all.Skills, all.Findings = append(all.Skills, part.Skills...), append(all.Findings, part.Findings...)
	}
	return all, err
}

// trustOf returns a pin's level. signed says that its signature satisfies the policy.
func trustOf(rules *policy.Policy, pin policy.Pin, notice registry.Notice, signed bool) lock.Trust {
	switch trust := rules.Trust(pin); {
	case notice.Status == registry.Quarantined:
		return lock.Quarantined
	case trust != lock.Verified || signed:
		return trust
	}
	return lock.Discovered
}

// specimens returns the skills that some names stand for, or with none all that are locked.
func (p *Project) specimens(ctx context.Context, names []string) (specimens []specimen, err error) {
	var keys []string
	ts := p.targets("", false)
	for _, name := range names {
		if locked, err := p.keysOf([]string{name}); err == nil && p.answers(locked[0], name) && !strings.Contains(name, "@") {
			keys = append(keys, locked...)
			continue
		}
		f, err := ts.side(ctx, name)
		if err != nil {
			return nil, err
		}
		s := specimen{key: f.key, entry: f.entry, Content: contentOf(f.pkg, f.files), folder: f.entry.Path}
		s.entry.Claims, s.entry.Digest = lock.ClaimsOf(f.pkg.Skill, f.files), f.Digest
		s.pin = policyPin(&lock.Manifest{Providers: ts.providers}, s.key, s.entry, f.notice())
		specimens = append(specimens, s)
	}
	if len(names) > 0 && keys == nil {
		return specimens, nil
	}
	if err := p.lock.Check(p.manifest); err != nil {
		return nil, err
	}
	pl, err := p.planFor(ctx, p.manifest, p.lock, trustStamps, amongOrAll(keys))
	if err != nil {
		return nil, err
	}
	locked, err := registry.Each(ctx, pl.wants, func(w *want) (specimen, error) {
		if !w.readable() {
			return specimen{}, w.broken
		}
		s, err := w.specimen(pl.stepsOf(w))
		s.entry.Claims = w.claims
		return s, err
	})
	return append(locked, specimens...), err
}
