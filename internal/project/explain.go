package project

import (
	"cmp"
	"context"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Resolved is which version of a skill this project would get, and why. It is returned
// with a failure too.
type Resolved struct {
	Ref         lock.Ref         `json:"ref"`
	Requirement lock.Requirement `json:"requirement"`
	Winner      *Release         `json:"winner"`
	Candidates  []Contender      `json:"candidates"`
}

// Contender is one candidate, with every reason that it lost.
type Contender struct {
	Label    string `json:"label"`
	Version  string `json:"version,omitempty"`
	Tag      string `json:"tag,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Revision string `json:"revision"`
	registry.Notice
	Chosen  bool     `json:"chosen"`
	Locked  bool     `json:"locked"`
	Reasons []string `json:"reasons"`
}

// Resolve chooses a version of one skill afresh, beside the project's other pins. It changes nothing.
func (p *Project) Resolve(ctx context.Context, name string) (*Resolved, error) {
	if err := p.open(ctx, access{optional: true}); err != nil {
		return nil, err
	}
	ts := p.targets("", false)
	c, err := ts.chooseOne(ctx, name)
	if err != nil {
		return nil, err
	}
	key, locked := p.keyOf(c.request.Ref.Bare().String())
	if !locked {
		key = "asked-about" // no folder is made, so it need only be free
	}
	m, err := p.manifest.Edit(func(m *lock.Manifest) {
		if _, direct := m.Skills[key]; c.explicit || !direct && len(p.lock.Dependents(key)) == 0 {
			m.Skills[key] = c.request
		}
		m.Providers = ts.providers
	})
	if err != nil {
		return nil, err
	}
	options := resolveOptions{renew: func(other string) bool { return other == key }}
	if c.explicit {
		options.asker = "this request"
	}
	r, err := p.resolve(ctx, m, options)
	if r == nil || err != nil && !fault.Is(err, fault.ResolutionFailed) && !isRefusal(err) {
		return nil, err
	}
	s := r.under(key)
	resolved := &Resolved{Ref: s.track.Ref, Requirement: s.request.Requirement()}
	winner, inside := r.chosen(s)
	if winner != nil {
		resolved.Winner = releaseOf(inside.pin.Entry)
	}
	for i, reasons := range r.solution.Losses(s.id) {
		if o := s.options[i]; !o.lastResort || o == winner {
			resolved.Candidates = append(resolved.Candidates, contender(s, o, o == winner, reasons))
		}
	}
	return resolved, err
}

func contender(s *subject, o *option, chosen bool, reasons []string) Contender {
	c := Contender{Label: o.Label, Tag: o.Tag, Branch: o.Branch, Revision: o.Commit.String(), Notice: o.Notice, Chosen: chosen, Reasons: reasons}
	if l := s.loaded[o.key()]; l != nil && l.pin.Notice.Status != "" {
		c.Notice = l.pin.Notice
	}
	c.Status, c.Channel = cmp.Or(c.Status, registry.Active), cmp.Or(c.Channel, "stable")
	if c.Label = strings.TrimSuffix(c.Label, " "+c.Revision[:7]); o.Version != nil {
		c.Version = o.Version.Original()
	}
	if old := s.track.Locked; old != nil {
		c.Locked = old.Revision == c.Revision && old.Tag == c.Tag
	}
	return c
}

// chooseOne returns the one skill of a provider that a ref or a source names.
func (ts *targets) chooseOne(ctx context.Context, name string) (*choice, error) {
	t, err := ts.parse(name)
	if err != nil {
		return nil, err
	}
	if t.folder != "" || ts.manifest.Skills[name].Path != "" {
		return nil, fault.New(fault.Usage, "%s is a folder, not a provider's skill", name).WithHint("a ref is provider:skill")
	}
	ts.options.Pick = nil // it would let several be chosen
	choices, _, err := ts.choose(ctx, t, AddOptions{})
	if err != nil {
		return nil, err
	}
	return choices[0], nil
}
