package project

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// Providers is some of the project's providers.
type Providers struct {
	Providers []Provider `json:"providers"`
	DryRun    bool       `json:"dry_run,omitempty"`
}

// Provider is one of them.
type Provider struct {
	Name   string     `json:"name"`
	Source string     `json:"source"`
	Branch string     `json:"branch,omitempty"`
	Layer  lock.Layer `json:"layer,omitempty"`
	// Skills are the keys of the skills that come from it.
	Skills []string `json:"skills"`
}

func (p *Project) describeProvider(m *lock.Manifest, name string) Provider {
	provider := Provider{Name: name, Source: m.Providers[name].Source.URL, Branch: m.Providers[name].Branch, Layer: m.Providers[name].Layer}
	for key, request := range m.Skills {
		if request.Ref.Provider == name {
			provider.Skills = append(provider.Skills, key)
		}
	}
	for key, entry := range p.lock.Skills {
		if entry.Ref.Provider == name && entry.Requirement == "" { // a dependency
			provider.Skills = append(provider.Skills, key)
		}
	}
	slices.Sort(provider.Skills)
	provider.Skills = slices.Compact(provider.Skills)
	return provider
}

// Providers lists the project's providers.
func (p *Project) Providers(ctx context.Context) (*Providers, error) {
	if err := p.open(ctx, access{}); err != nil {
		return nil, err
	}
	list := &Providers{}
	for _, name := range sortedKeys(p.manifest.Providers) {
		list.Providers = append(list.Providers, p.describeProvider(p.manifest, name))
	}
	return list, nil
}

// AddProvider records a provider. Like git remote add, it does not contact it.
func (p *Project) AddProvider(ctx context.Context, name, url, branch string, layer lock.Layer, dryRun bool) (*Providers, error) {
	if err := p.open(ctx, access{write: !dryRun, optional: true}); err != nil {
		return nil, err
	}
	if source.IsURL(name) || !lock.ValidProvider(name) {
		return nil, fault.New(fault.Usage, "%q cannot be a provider's name", source.Redact(name)).WithHint("skillmoor provider add NAME URL")
	}
	src, err := p.parseRepository(url)
	if err != nil {
		return nil, err
	}
	ts := p.targets(name, false)
	if _, err := ts.register(src); err != nil {
		return nil, err
	}
	m, err := p.manifest.Edit(func(m *lock.Manifest) {
		m.Providers[name] = lock.Provider{Source: src, Branch: cmp.Or(branch, m.Providers[name].Branch), Layer: cmp.Or(layer, m.Providers[name].Layer)}
	})
	if err != nil {
		return nil, err
	}
	return &Providers{[]Provider{p.describeProvider(m, name)}, dryRun}, p.saveFiles(m, p.lock, dryRun)
}

// parseRepository reads a source that must be a whole git repository.
func (p *Project) parseRepository(url string) (source.Source, error) {
	if _, _, local := gitfetch.GitDirs(url); local && !source.IsPath(url) {
		url = "./" + url
	}
	src, err := source.Parse(url, p.cwd)
	switch {
	case err != nil:
		return src, err
	case src.Within != "" || src.Browsed != "":
		return src, fault.New(fault.Usage, "a provider is a whole repository").WithHint("give %s, with --branch if it is not the default one", src.URL)
	case !src.IsLocal():
		return src, nil
	}
	dir, err := existingFolder(src)
	if err != nil {
		return src, err
	}
	if _, _, ok := gitfetch.GitDirs(dir); !ok {
		return src, fault.New(fault.ProviderNotFound, "%s is not a git repository", src.URL).WithHint("for skills in a plain folder: skillmoor add %s --all", text.Arg(url))
	}
	if src.Scheme == source.Path {
		src = p.localRepository(dir)
	}
	return src, nil
}

// RemoveProvider removes a provider that no skill comes from.
func (p *Project) RemoveProvider(ctx context.Context, name string, dryRun bool) (*Providers, error) {
	if err := p.open(ctx, access{write: !dryRun}); err != nil {
		return nil, err
	}
	if err := checkProvider(p.manifest.Providers, name); err != nil {
		return nil, err
	}
	provider := p.describeProvider(p.manifest, name)
	if len(provider.Skills) > 0 {
		return nil, fault.New(fault.Usage, "%s still provides %s", name, text.Count(len(provider.Skills), "skill")).
			WithHint("first run skillmoor remove %s", strings.Join(provider.Skills, " "))
	}
	m, err := p.manifest.Edit(func(m *lock.Manifest) { delete(m.Providers, name) })
	if err != nil {
		return nil, err
	}
	return &Providers{[]Provider{provider}, dryRun}, p.saveFiles(m, p.lock, dryRun)
}
