package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/tomldoc"
	"github.com/skillmoor/skillmoor/lock"
)

// Change is one difference in whom and what a project trusts.
type Change struct {
	// Kind is provider, signer, approval, grant, path-skill or rule.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func (c Change) String() string {
	switch {
	case c.Before == "":
		return fmt.Sprintf("%s %s is added: %s", c.Kind, c.Name, c.After)
	case c.After == "":
		return fmt.Sprintf("%s %s is removed: it was %s", c.Kind, c.Name, c.Before)
	}
	return fmt.Sprintf("%s %s changes from %s to %s", c.Kind, c.Name, c.Before, c.After)
}

// Stand is all that a project trusts at one revision.
type Stand map[[2]string]string

// StandOf returns that of a manifest and its policy.
func StandOf(m *lock.Manifest, p *Policy) Stand {
	s := Stand{}
	for name, provider := range m.Providers {
		s[[2]string{"provider", name}] = strings.TrimSuffix(provider.Source.URL+" on "+provider.Branch, " on ")
	}
	for key, request := range m.Skills {
		s[[2]string{"grant", key}], s[[2]string{"path-skill", key}] = strings.Join(request.Grant.Items(), ", "), request.Path
	}
	for _, l := range p.Layers {
		l.describe(s)
	}
	return s
}

func (l *Layer) describe(s Stand) {
	set := func(kind, name, value string) {
		s[[2]string{kind, strings.TrimSuffix(name+" of "+l.Pack, " of ")}] = value
	}
	for key, list := range l.Lists() {
		if list != nil {
			set("rule", key, tomldoc.Strings(list))
		}
	}
	for key, on := range map[string]bool{"require_signature": l.RequireSignature, "deny_unmanaged": l.DenyUnmanaged} {
		if on {
			set("rule", key, "true")
		}
	}
	set("rule", "minimum_trust", string(l.MinimumTrust))
	for _, rule := range l.rules {
		set("signer", strings.TrimSuffix(strings.TrimPrefix(rule.Name, "policy.signers."), " in "+l.Name), rule.says)
	}
	for name, digests := range l.Approved {
		for _, digest := range digests {
			set("approval", string(digest), "for "+name)
		}
	}
}

// Changes returns how a later Stand differs.
func (s Stand) Changes(later Stand) (changes []Change) {
	all := maps.Clone(s)
	maps.Copy(all, later)
	for key := range all {
		if s[key] != later[key] {
			changes = append(changes, Change{key[0], key[1], s[key], later[key]})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return changes
}
