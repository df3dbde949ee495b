package library

import (
	"context"
	"maps"
	"slices"

	"github.com/skillmoor/skillmoor/registry"
)

// This file is for shell completion, where there is nobody to tell of a failure.

// Names are those that the project's files hold.
type Names struct{ Skills, Providers []string }

// Names returns them, or none.
func (r *Reader) Names(ctx context.Context) (names Names) {
	s, err := r.open(ctx)
	if err != nil {
		return names
	}
	names = Names{slices.Collect(maps.Keys(s.Manifest().Skills)), slices.Collect(maps.Keys(s.Manifest().Providers))}
	for _, pin := range s.Pins() {
		names.Skills = append(names.Skills, pin.Key)
	}
	return names
}

// Refs returns a provider's skills as the cache last saw them. It reads no manifest.
func (r *Reader) Refs(ctx context.Context, name string) (refs []string) {
	s, err := r.open(ctx)
	cached, cacheErr := registry.New(registry.Options{Network: registry.Offline})
	if err != nil || cacheErr != nil || s.CheckProvider(name) != nil {
		return nil
	}
	provider := s.Manifest().Providers[name]
	skills, _ := registry.Do(ctx, func() ([]string, error) {
		tip, _, err := cached.Provider(name, provider.Source).Branch(provider.Branch)
		if err != nil {
			return nil, err
		}
		return tip.Names()
	})
	for _, skill := range skills {
		refs = append(refs, name+":"+skill)
	}
	return refs
}
