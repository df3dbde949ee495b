package project

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// A plugin of a marketplace is added as its skills. Each is an entry of its own, which
// remembers the plugin, so that commands can name them together.

// lookUpAll finds every choice's skill. A name that no skill has may be a plugin's.
func (ts *targets) lookUpAll(ctx context.Context, choices []*choice) ([]*choice, error) {
	_, errs := registry.EachAlone(ctx, choices, func(c *choice) (_ struct{}, err error) {
		if c.plugin {
			return
		}
		return ts.lookUp(c)
	})
	var found, members []*choice
	for i, c := range choices {
		if !c.plugin && (!fault.Is(errs[i], fault.NotFound) || c.request.Ref.IsPath() || c.checkout != nil) {
			found = append(found, c)
			continue
		}
		skills, err := ts.choosePlugin(ctx, c)
		if members = append(members, skills...); c.plugin || !errors.Is(err, errNoPlugin) {
			errs[i] = err
		}
		if errors.Is(errs[i], errNoPlugin) {
			errs[i] = fault.New(fault.NotFound, "%s has no plugin named %s", c.request.Ref.Provider, c.request.Ref.Skill).
				WithHint("skillmoor add %s --list shows its plugins", c.request.Ref.Provider)
		}
	}
	if err := cmp.Or(context.Cause(ctx), errors.Join(errs...)); err != nil {
		return nil, err
	}
	_, err := registry.Each(ctx, members, ts.lookUp)
	return append(found, members...), err
}

var errNoPlugin = errors.New("no such plugin")

// choosePlugin returns the skills of the plugin that a choice names.
func (ts *targets) choosePlugin(ctx context.Context, c *choice) ([]*choice, error) {
	ref := c.request.Ref
	t := target{provider: ref.Provider, within: "."}
	sh, err := ts.shelf(ctx, t, AddOptions{Branch: c.request.Branch, Rev: c.request.Rev})
	var plugin *registry.Plugin
	if err == nil {
		plugin, err = registry.Do(ctx, func() (*registry.Plugin, error) { return sh.snapshot.Plugin(ref.Skill) })
	}
	switch {
	case plugin == nil && (err == nil || !c.plugin): // a broken marketplace must not hide a skill's typo
		return nil, errNoPlugin
	case err != nil:
		return nil, err
	case plugin.Broken != nil:
		return nil, plugin.Broken
	case ref.Range != "":
		return nil, fault.New(fault.Usage, "%s is a plugin, which has no versions of its own", ref.Bare()).WithHint("--rev takes the marketplace at a tag or commit")
	case plugin.Source != nil:
		if t, sh, err = ts.shelfOf(ctx, plugin, ref.Provider); err != nil {
			return nil, err
		}
	}
	dirs, err := registry.Do(ctx, func() ([]string, error) { return plugin.SkillsIn(sh.snapshot) })
	if err == nil && len(dirs) == 0 {
		err = fault.New(fault.NotFound, "the plugin %s has no skills", ref.Bare()).WithHint("skillmoor installs only skills, not a plugin's commands, hooks or servers")
	}
	if err != nil {
		return nil, err
	}
	return registry.Each(ctx, dirs, func(dir string) (*choice, error) {
		offer, err := sh.snapshot.Find(lock.PathRef(t.provider, dir), ".")
		if err != nil {
			return nil, err
		}
		member, err := ts.chooseOffer(t, sh, offer, "")
		member.request.Plugins = []lock.Ref{ref.Bare()}
		return member, err
	})
}

// shelfOf returns where a plugin of another repository is, which becomes a provider.
func (ts *targets) shelfOf(ctx context.Context, plugin *registry.Plugin, marketplace string) (t target, sh shelf, err error) {
	if plugin.Source.IsLocal() && !ts.providers[marketplace].Source.IsLocal() {
		return t, sh, fault.New(fault.PermissionDenied, "the plugin %s names a repository on this machine, %s", plugin.Name, plugin.Source.URL).
			WithHint("if you mean that, add it by its URL")
	}
	if err := ts.rules.CheckSource(*plugin.Source); err != nil {
		return t, sh, err
	}
	t = target{provider: providerAt(ts.providers, *plugin.Source), within: "."}
	if t.provider == "" {
		t.provider = freeName(*plugin.Source, ts.providers)
		ts.providers[t.provider] = lock.Provider{Source: *plugin.Source}
		ts.warn(fault.Warn("new-provider", "the plugin %s comes from %s, as the provider %s", plugin.Name, plugin.Source.URL, t.provider))
	}
	if plugin.SHA == "" {
		t.browsed = plugin.Ref // a branch, a tag or a commit
	}
	sh, err = ts.shelf(ctx, t, AddOptions{Rev: plugin.SHA})
	return t, sh, err
}

// hasPlugin reports whether a provider's marketplace has a plugin of that name. It fails only to have something fetched.
func (ts *targets) hasPlugin(provider, name string) (bool, error) {
	tip, _, err := ts.provider(provider).Branch(ts.providers[provider].Branch)
	var plugin *registry.Plugin
	if err == nil {
		plugin, err = tip.Plugin(name)
	}
	if !registry.Pending(err) {
		err = nil
	}
	return plugin != nil, err
}

// isPlugin returns the test for being the plugin with this name or ref.
func isPlugin(name string) func(lock.Ref) bool {
	ref, err := lock.ParseRef(name)
	return func(plugin lock.Ref) bool {
		return err == nil && plugin.Skill == ref.Legal().Skill && (ref.Provider == "" || ref.Provider == plugin.Provider)
	}
}

// membersOf returns the keys of the skills that were added as a plugin with this name or ref.
func (p *Project) membersOf(name string) []string {
	is := isPlugin(name)
	return slices.DeleteFunc(sortedKeys(p.manifest.Skills), func(key string) bool { return !slices.ContainsFunc(p.manifest.Skills[key].Plugins, is) })
}

// drop takes the named skills and plugins out of a manifest. A skill stays while another of its plugins does.
func (p *Project) drop(m *lock.Manifest, names []string) {
	for _, name := range names {
		if key, isSkill := p.keyOf(name); isSkill {
			delete(m.Skills, key)
			continue
		}
		for _, key := range p.membersOf(name) {
			request := m.Skills[key]
			request.Plugins = slices.DeleteFunc(slices.Clone(request.Plugins), isPlugin(name))
			if m.Skills[key] = request; len(request.Plugins) == 0 {
				delete(m.Skills, key)
			}
		}
	}
}

// warnOfFormerMembers names the skills that a plugin which is added again no longer has.
func (p *Project) warnOfFormerMembers(choices []*choice) {
	members := map[lock.Ref][]string{}
	for _, c := range choices {
		for _, plugin := range c.request.Plugins {
			members[plugin] = append(members[plugin], c.key)
		}
	}
	for _, key := range sortedKeys(p.manifest.Skills) {
		for _, plugin := range p.manifest.Skills[key].Plugins {
			if members[plugin] != nil && !slices.Contains(members[plugin], key) {
				p.warn(fault.Warn("left-plugin", "%s is no longer in the plugin %s", key, plugin).WithHint("skillmoor remove %s", text.Arg(key)))
			}
		}
	}
}

// OfferedPlugin is an entry of a source's marketplace.
type OfferedPlugin struct {
	Name        string     `json:"name"`
	Kind        skill.Kind `json:"kind"`
	Description string     `json:"description"`
	Version     string     `json:"version,omitempty"`
	Path        string     `json:"path"`
	// Skills are the folders of its skills. Those of a plugin with a Source are not known until it is added.
	Skills []string `json:"skills"`
	Source string   `json:"source,omitempty"`
	Ref    string   `json:"ref,omitempty"`
	SHA    string   `json:"sha,omitempty"`
	// Problem is why it cannot be added.
	Problem string `json:"problem,omitempty"`
}

// pluginsOn lists the plugins of a whole repository. A folder has none.
func (p *Project) pluginsOn(ctx context.Context, sh shelf) ([]OfferedPlugin, error) {
	if sh.within != "." || sh.snapshot.Revision.IsZero() {
		return nil, nil
	}
	plugins, err := registry.Do(ctx, sh.snapshot.Plugins)
	if fault.Is(err, fault.ManifestInvalid, fault.LimitExceeded) {
		p.warn(fault.Warn("unreadable-marketplace", "%s", fault.List(err)[0].Headline()))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return registry.Each(ctx, plugins, func(plugin *registry.Plugin) (offered OfferedPlugin, err error) {
		offered = OfferedPlugin{Name: plugin.Name, Kind: skill.KindBundle, Description: plugin.Description, Version: plugin.Version, Path: plugin.Root, Ref: plugin.Ref, SHA: plugin.SHA}
		switch {
		case plugin.Broken != nil:
			offered.Problem = plugin.Broken.Message
		case plugin.Source != nil:
			offered.Source = plugin.Source.URL
		default:
			if offered.Skills, err = plugin.SkillsIn(sh.snapshot); fault.Is(err, fault.NotFound) {
				offered.Problem, err = fault.List(err)[0].Message, nil
			} else if len(offered.Skills) == 0 {
				offered.Problem = "it has no skills"
			}
		}
		return offered, err
	})
}
