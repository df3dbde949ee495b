package project

import (
	"context"
	"errors"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Pickable is a skill, or a plugin, that the user may choose.
type Pickable struct {
	Name, Description string
	Plugin            bool
}

// undecided is the failure to choose among a source's skills, where the user could be asked instead.
type undecided struct{ error }

func (u undecided) Unwrap() error { return u.error }

// pick has the user choose among the skills and plugins on a shelf. Unless they can be asked, it returns why.
func (ts *targets) pick(ctx context.Context, t target, sh shelf, why error) ([]*choice, error) {
	if _, open := errors.AsType[undecided](why); !open || ts.options.Pick == nil {
		return nil, why
	}
	catalog, err := registry.Do(ctx, func() (*registry.Catalog, error) { return sh.snapshot.Catalog(sh.within) })
	if err != nil {
		return nil, err
	}
	plugins, err := ts.pluginsOn(ctx, sh)
	if err != nil {
		return nil, err
	}
	items := make([]Pickable, len(catalog.Offers))
	for i, offer := range catalog.Offers { // they are sorted, so namesakes are neighbours
		items[i] = Pickable{Name: offer.Name, Description: offer.Description}
		if i > 0 && catalog.Offers[i-1].Name == offer.Name || i+1 < len(items) && catalog.Offers[i+1].Name == offer.Name {
			items[i].Name = lock.PathRef("", offer.Path).Skill
		}
	}
	for _, plugin := range plugins {
		if plugin.Problem == "" {
			items = append(items, Pickable{plugin.Name, plugin.Description, true})
		}
	}
	if len(items) == 0 {
		return nil, why
	}
	picked, err := ts.options.Pick(t.text, items)
	if err == nil && len(picked) == 0 {
		err = fault.New(fault.Usage, "nothing was chosen, so nothing was added")
	}
	if err != nil {
		return nil, err
	}
	return registry.Each(ctx, picked, func(i int) (*choice, error) {
		if items[i].Plugin {
			return pluginChoice(t.provider, items[i].Name, sh), nil
		}
		return ts.chooseOffer(t, sh, catalog.Offers[i], "")
	})
}

func pluginChoice(provider, name string, sh shelf) *choice {
	c := newChoice(lock.Ref{Provider: provider, Skill: name}.Legal(), "", sh.branch, sh.rev)
	c.plugin = true
	return c
}
