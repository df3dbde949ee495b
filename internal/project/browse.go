package project

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/registry"
)

// Offered is the skills that a source holds.
type Offered struct {
	Source   string             `json:"source"`
	Revision string             `json:"revision,omitempty"`
	Skills   []OfferedSkill     `json:"skills"`
	Plugins  []OfferedPlugin    `json:"plugins"`
	Skipped  []registry.Skipped `json:"skipped"`
}

// OfferedSkill is one of them.
type OfferedSkill struct {
	Name         string     `json:"name"`
	DeclaredName string     `json:"declared_name,omitempty"`
	Kind         skill.Kind `json:"kind"`
	Description  string     `json:"description"`
	Path         string     `json:"path"`
	Version      *string    `json:"version"`
	AllowedTools []string   `json:"allowed_tools"`
	AlsoAt       []string   `json:"also_at"`
	Parent       string     `json:"parent,omitempty"`
	Needs        []string   `json:"needs"`
	OutsideRefs  []string   `json:"outside_refs"`
}

// Browse lists the skills of one source, and changes nothing.
func (p *Project) Browse(ctx context.Context, options AddOptions) (*Offered, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if len(options.Targets) > 1 {
		return nil, fault.New(fault.Usage, "--list takes one source").WithHint("list them one at a time")
	}
	if err := p.open(ctx, access{optional: true}); err != nil {
		return nil, err
	}
	ts := p.targets(options.Provider, true)
	t, err := ts.parse(options.Targets[0])
	if err != nil {
		return nil, err
	}
	if t.ref.Provider != "" {
		return nil, fault.New(fault.Usage, "--list takes a source or a provider, and %s is a skill", t.text).WithHint("skillmoor info %s", t.ref)
	} else if t.ref.Skill != "" {
		return nil, checkProvider(ts.providers, t.text)
	}
	sh, err := ts.shelf(ctx, t, options)
	if err != nil {
		return nil, err
	}
	catalog, err := registry.Do(ctx, func() (*registry.Catalog, error) { return sh.snapshot.Catalog(sh.within) })
	if err != nil {
		return nil, err
	}
	around, err := registry.Each(ctx, catalog.Offers, func(o *registry.Offer) (registry.Surroundings, error) { return o.Surroundings(sh.within) })
	if err != nil {
		return nil, err
	}

	offered := &Offered{Source: t.text, Skipped: catalog.Skipped}
	if offered.Plugins, err = p.pluginsOn(ctx, sh); err != nil {
		return nil, err
	}
	for i, offer := range catalog.Offers {
		offered.Skills = append(offered.Skills, describeOffer(offer, around[i]))
		p.warn(offer.Notes(around[i])...)
	}
	for _, group := range catalog.Duplicates() {
		var paths []string
		for _, offer := range group {
			paths = append(paths, offer.Path)
		}
		p.warn(fault.Warn(duplicateName, "different skills are named %s: %s", group[0].Name, strings.Join(paths, ", ")).WithHint("choose one by its path"))
	}
	if t.folder != "" {
		offered.relativeTo(sh.within)
	} else {
		offered.Revision = sh.snapshot.Revision.String()
	}
	return offered, nil
}

func describeOffer(offer *registry.Offer, around registry.Surroundings) OfferedSkill {
	s := OfferedSkill{
		Name: offer.Name, Kind: offer.Kind, Description: offer.Description, Path: offer.Path,
		AllowedTools: offer.AllowedTools, AlsoAt: offer.AlsoAt,
		Parent: around.Parent, Needs: around.Needs, OutsideRefs: around.Outside,
	}
	if offer.DeclaredName != offer.Name {
		s.DeclaredName = offer.DeclaredName
	}
	if offer.Version != "" {
		s.Version = &offer.Version
	}
	return s
}

// relativeTo gives paths from the folder that was named, not from the repository around it.
func (o *Offered) relativeTo(dir string) {
	shorten := func(paths ...*string) {
		for _, path := range paths {
			if relative, err := filepath.Rel(dir, *path); err == nil && *path != "" {
				*path = filepath.ToSlash(relative)
			}
		}
	}
	for i := range o.Skills {
		s := &o.Skills[i]
		shorten(&s.Path, &s.Parent)
		for _, list := range [][]string{s.AlsoAt, s.OutsideRefs} {
			for j := range list {
				shorten(&list[j])
			}
		}
	}
	for i := range o.Skipped {
		shorten(&o.Skipped[i].Path)
	}
}
