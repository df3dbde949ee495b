// Package policy decides what a project's [policy], and the packs that it extends, allow. It does no I/O of its own.
package policy

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// Policy is layers that must all allow a pin. The zero Policy allows everything.
type Policy struct{ Layers []*Layer }

// Layer is one [policy] table, ready for use.
type Layer struct {
	*lock.Policy
	// Name is what messages call it. Pack is the key of the policy-pack that it is from, if any.
	Name, Pack string

	// From is where that pack is locked to.
	From source.Source

	rules    []*Rule
	approved map[store.Digest]bool
}

// Add reads a table's files, and makes it a layer. providers are what its signers may be named after.
func (p *Policy) Add(name, pack string, table *lock.Policy, providers map[string]lock.Provider, read func(file string) ([]byte, error)) error {
	l := &Layer{Policy: table, Name: name, Pack: pack, approved: map[store.Digest]bool{}}
	for _, digest := range slices.Concat(slices.Collect(maps.Values(table.Approved))...) {
		l.approved[digest] = true
	}
	errs := []error{l.checkSources(), l.checkLicenses(), l.checkPermissions()}
	for _, name := range slices.Sorted(maps.Keys(table.Signers)) {
		errs = append(errs, l.addRule(name, providers, read))
	}
	p.Layers = append(p.Layers, l)
	return errors.Join(errs...)
}

// Pin is what is known of a skill without its files.
type Pin struct {
	Key string
	// Source is zero for a skill of the project's own, which only the rule on permissions is about.
	Source      source.Source
	Kind        skill.Kind
	Digest      store.Digest
	License     string
	Permissions []string // with those that the project grants
	Channel     string
}

// over returns the layers that a pin must satisfy. A pack cannot vouch for itself, so only the project judges those it extends.
func (p *Policy) over(pin Pin) []*Layer {
	if slices.ContainsFunc(p.Layers, func(l *Layer) bool {
		return l.Pack == pin.Key && pin.Kind == skill.KindPolicyPack && l.From.Same(pin.Source)
	}) {
		return slices.DeleteFunc(slices.Clone(p.Layers), func(l *Layer) bool { return l.Pack != "" })
	}
	return p.Layers
}

// believedBy returns the layers whose signers and approvals count for one. A project's must not loosen a pack.
func (p *Policy) believedBy(l *Layer) *Policy {
	return &Policy{slices.DeleteFunc(slices.Clone(p.Layers), func(other *Layer) bool { return l.Pack != "" && other.Pack == "" })}
}

// Approves reports whether some content was reviewed.
func (p *Policy) Approves(digest store.Digest) bool {
	return slices.ContainsFunc(p.Layers, func(l *Layer) bool { return l.approved[digest] })
}

// Trust returns a pin's level, given that its signature satisfies all its Rules.
func (p *Policy) Trust(pin Pin) lock.Trust {
	switch {
	case p.Approves(pin.Digest):
		return lock.Approved
	case len(p.Rules(pin)) > 0:
		return lock.Verified
	}
	return lock.Discovered
}

// Violation is why a layer forbids a pin.
type Violation struct {
	Code fault.Code
	// Why follows "but", as in "its licence is denied".
	Why  string
	Hint string
	// Approvable is set if approving the content would end it.
	Approvable bool
}

// Judge returns what the policy has against a pin, apart from its signature.
func (p *Policy) Judge(pin Pin) (violations []Violation) {
	for _, l := range p.over(pin) {
		forbid := func(key, why string) *Violation {
			if why != "" {
				violations = append(violations, Violation{Code: fault.PolicyViolation, Why: why + " (" + key + " in " + l.Name + ")"})
				return &violations[len(violations)-1]
			}
			return &Violation{}
		}
		forbid("deny_permissions", l.deniedPermission(pin.Permissions))
		if pin.Source.URL == "" {
			continue
		}
		forbid("allow_sources", l.deniedSource(pin.Source))
		believed := p.believedBy(l)
		// Whoever reviewed a skill has read a licence that no program can.
		if key, why := l.deniedLicense(pin.License); why != "" && (key != "allow_licenses" || IsSPDX(pin.License) || !believed.Approves(pin.Digest)) {
			forbid(key, why).Approvable = key == "allow_licenses" && !IsSPDX(pin.License) && l.Pack == ""
		}
		if l.Channels != nil && !slices.ContainsFunc(l.Channels, func(c string) bool { return strings.EqualFold(c, pin.Channel) }) {
			forbid("channels", "it is on the channel "+pin.Channel)
		}
		if l.RequireSignature && len(believed.Rules(pin)) == 0 {
			v := forbid("require_signature", "nobody is named who must sign it")
			v.Code, v.Hint = fault.SignatureInvalid, "name its signer under [policy.signers] in "+l.Name
		}
		if trust := believed.Trust(pin); trust.Below(l.MinimumTrust) {
			forbid("minimum_trust", "it is only "+string(trust)+", not "+string(l.MinimumTrust)).Approvable = l.Pack == ""
		}
	}
	return violations
}

// CheckSource refuses a repository that no skill may come from, before it is contacted.
func (p *Policy) CheckSource(src source.Source) error {
	for _, l := range p.Layers {
		if why := l.deniedSource(src); why != "" {
			return fault.New(fault.PolicyViolation, "%s (allow_sources in %s)", why, l.Name).WithHint("the allowed ones are: %s", strings.Join(l.AllowSources, ", "))
		}
	}
	return nil
}

// LimitsChannels reports whether a pin's channel matters.
func (p *Policy) LimitsChannels() bool {
	return slices.ContainsFunc(p.Layers, func(l *Layer) bool { return l.Channels != nil })
}

// DeniesUnmanaged returns the name of a layer that forbids skills which skillmoor does not manage, or nothing.
func (p *Policy) DeniesUnmanaged() string {
	for _, l := range p.Layers {
		if l.DenyUnmanaged {
			return l.Name
		}
	}
	return ""
}
