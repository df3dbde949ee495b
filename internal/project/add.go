package project

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// AddOptions are the arguments of Add and Browse.
type AddOptions struct {
	ChangeOptions
	// Targets are sources and refs.
	Targets []string
	// Skills, Plugins and All choose among the skills of a source.
	Skills, Plugins []string
	All             bool
	// As is the key for the one skill being added.
	As string
	// Provider names the provider of a source, or says where a bare name is.
	Provider    string
	Branch, Rev string
	Agents      []string
}

func (o *AddOptions) check() error {
	if len(o.Skills) == 1 && !strings.Contains(o.Skills[0], "/") && strings.Contains(o.Skills[0], ",") { // no name has a comma
		o.Skills = strings.Fields(strings.ReplaceAll(o.Skills[0], ",", " "))
	}
	if slices.Equal(o.Skills, []string{"*"}) {
		o.Skills, o.All = nil, true
	}
	switch {
	case len(o.Targets) == 0:
		return fault.New(fault.Usage, "there is nothing to add").WithHint("skillmoor add OWNER/REPO --skill NAME")
	case o.All && len(o.Skills)+len(o.Plugins) > 0:
		return fault.New(fault.Usage, "--all and --skill both choose the skills").WithHint("give one of them")
	case o.Branch != "" && o.Rev != "":
		return fault.New(fault.Usage, "--branch and --rev both choose the commit").WithHint("give one of them")
	case o.As != "" && !lock.ValidKey(o.As):
		return fault.New(fault.Usage, "%q cannot be the name of a skill's folder", o.As).WithHint("use letters, digits and inner hyphens")
	}
	return nil
}

func (o *AddOptions) picks() bool { return o.All || len(o.Skills)+len(o.Plugins) > 0 }

func (p *Project) targets(name string, whole bool) *targets {
	return &targets{Project: p, providers: maps.Clone(p.manifest.Providers), name: name, whole: whole}
}

// Add puts skills in the manifest, pins them and installs them. It creates the project
// files if there are none.
func (p *Project) Add(ctx context.Context, options AddOptions) (*Report, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if err := p.open(ctx, access{write: !options.DryRun, optional: true}); err != nil {
		return nil, err
	}
	agents, err := p.parseAgents(options.Agents)
	if err != nil {
		return nil, err
	}
	ts := p.targets(options.Provider, options.picks())
	choices, skipped, err := ts.chooseAll(ctx, options)
	if err != nil {
		return nil, err
	}
	if choices, err = ts.lookUpAll(ctx, choices); err != nil {
		return nil, err
	}
	m, keys, err := ts.addTo(choices, options.As, agents)
	if err != nil {
		return nil, err
	}
	m, l, err := p.relockNewest(ctx, m, choices)
	if err != nil {
		return nil, err
	}
	notes, err := registry.Each(ctx, choices, func(c *choice) ([]fault.Warning, error) { return c.review(l) })
	if err != nil {
		return nil, err
	}
	report, err := p.change(ctx, m, l, keys, options.ChangeOptions)
	if err != nil {
		return nil, err
	}
	for _, s := range skipped {
		if !s.Named() && !holdsPath(l, s.Path) {
			p.warn(fault.Warn("skipped", "skipped %s: %s", s.Path, s.Reason))
		}
	}
	p.warn(slices.Concat(notes...)...)
	p.warnOfFormerMembers(choices)
	report.Skipped = skipped
	return report, nil
}

// relockNewest is relock, except that where ^newest conflicts with the rest of the project,
// a skill that was asked for with no range gets the newest version that fits.
func (p *Project) relockNewest(ctx context.Context, m *lock.Manifest, choices []*choice) (*lock.Manifest, *lock.Lock, error) {
	var keys, reviewed []string
	for _, c := range choices {
		if c.explicit {
			reviewed = append(reviewed, c.key)
		}
		if c.newest && m.Skills[c.key].Ref == c.request.Ref {
			keys = append(keys, c.key)
		}
	}
	next, l, err := p.relock(ctx, m, reviewed...)
	if !fault.Is(err, fault.ResolutionFailed, fault.PolicyViolation) || len(keys) == 0 {
		return next, l, err
	}
	open, err := withRanges(m, keys, func(string) string { return "" })
	if err != nil {
		return nil, nil, err
	}
	if next, l, err = p.relock(ctx, open, reviewed...); err != nil {
		return nil, nil, err
	}
	for _, key := range keys {
		if newest := m.Skills[key].Requirement(); !l.Skills[key].Satisfies(newest) {
			p.warn(fault.Warn("not-newest", "%s %s does not fit this project, so %s was chosen", key, newest[1:], l.Skills[key].Version).
				WithHint("skillmoor resolve %s says why", text.Arg(l.Skills[key].Ref.String()+"@*")))
		}
	}
	next, err = narrow(next, l, open, keys)
	return next, l, err
}

// chooseAll returns the skills that all the arguments name.
func (ts *targets) chooseAll(ctx context.Context, options AddOptions) ([]*choice, []registry.Skipped, error) {
	parsed := make([]target, len(options.Targets))
	for i, arg := range options.Targets {
		t, err := ts.parse(arg)
		if err == nil && t.folder != "" && !ts.options.Global && !ts.holds(t.folder) {
			// The manifest cannot hold a path that leaves the project, but it can pin a commit.
			if checkout := nearest(t.folder, ".git"); checkout != "" {
				t.provider, err = ts.register(source.FromDir(checkout))
			}
		}
		if err != nil {
			return nil, nil, err
		}
		parsed[i] = t
	}
	if err := ts.checkSources(ctx, parsed); err != nil {
		return nil, nil, err
	}
	type chosen struct {
		choices []*choice
		skipped []registry.Skipped
	}
	all, err := registry.Concurrently(parsed, func(t target) (c chosen, err error) {
		c.choices, c.skipped, err = ts.choose(ctx, t, options)
		return c, err
	})
	var total chosen
	for _, c := range all {
		total.choices, total.skipped = append(total.choices, c.choices...), append(total.skipped, c.skipped...)
	}
	return total.choices, total.skipped, err
}

// checkSources learns the policy, and refuses the repositories that it forbids before they are contacted.
func (ts *targets) checkSources(ctx context.Context, parsed []target) error {
	m, err := ts.manifest.Edit(func(m *lock.Manifest) { m.Providers = ts.providers })
	if err == nil {
		ts.rules, err = ts.policySoFar(ctx, m)
	}
	for _, t := range parsed {
		if provider, known := ts.providers[cmp.Or(t.provider, t.ref.Provider)]; err == nil && known {
			err = ts.rules.CheckSource(provider.Source)
		}
	}
	return err
}

// lookUp finds a choice's skill, and completes its request.
func (ts *targets) lookUp(c *choice) (_ struct{}, err error) {
	request := &c.request
	if request.Path != "" {
		return
	}
	if request.Ref.Range != "" && request.Branch+request.Rev != "" {
		err = fault.New(fault.Usage, "%s has a range, so it cannot also have a branch or rev", request.Ref).WithHint("give one of them")
		return
	}
	if key, added := ts.keyOf(request.Ref.Bare().String()); added && !c.explicit && c.checkout == nil && ts.manifest.Skills[key].Ref.Provider != "" {
		c.key = key
		return
	}
	track := ts.trackIn(ts.providers, request.Ref)
	if key, added := ts.keyOf(request.Ref.Bare().String()); added && ts.manifest.SameSource(ts.lock.Skills[key]) {
		track.Locked = new(ts.lock.Skills[key])
	}
	// A withdrawn release is for the solver to refuse, which knows whether it is locked.
	pin, err := track.Best(request.Requirement(), request.Requirement() == lock.Any)
	if err != nil {
		if c.checkout != nil && fault.Is(err, fault.NotFound) {
			err = c.uncommitted()
		}
		return
	}
	c.offer = pin.Offer
	switch {
	case request.Rev != "" && pin.Entry.Tag == "": // in full, it needs no search and never becomes ambiguous
		request.Rev = pin.Snapshot.Revision.String()
	case request.Requirement() == lock.Any && pin.OwnTag:
		request.Ref.Range, c.newest = "^"+pin.Entry.Version, true
	}
	return
}

// addTo returns the manifest with the choices in it, and their keys.
func (ts *targets) addTo(choices []*choice, as string, agents []string) (*lock.Manifest, []string, error) {
	if as != "" && len(choices) > 1 {
		return nil, nil, fault.New(fault.Usage, "--as names one skill, but %d are being added", len(choices)).WithHint("add that one by itself")
	}
	var keys []string
	var failure error
	m, err := ts.manifest.Edit(func(m *lock.Manifest) {
		m.Providers = ts.providers
		if m.Agents == nil {
			m.Agents = ts.firstAgents(agents)
		}
		e := newEntries(m, ts.lock)
		for _, c := range choices {
			if failure = e.put(c, as, agents); failure != nil {
				return
			}
			keys = append(keys, c.key)
		}
	})
	return m, keys, cmp.Or(failure, err)
}
