package project

import (
	"cmp"
	"context"
	"slices"

	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Graph is locked skills and their dependencies.
type Graph struct {
	// Roots are the skills to start from: those of the manifest, or the one that was named.
	Roots  []string    `json:"roots"`
	Skills []GraphNode `json:"skills"`
}

// GraphNode is one skill in a Graph.
type GraphNode struct {
	Name         string                      `json:"name"`
	Ref          lock.Ref                    `json:"ref,omitzero"`
	Version      string                      `json:"version,omitempty"`
	Pin          string                      `json:"pin"`
	Requirement  lock.Requirement            `json:"requirement,omitempty"`
	Dependencies map[string]lock.Requirement `json:"dependencies"`
}

// Tree returns the dependency graph of the lock, or the part below the named skills.
func (p *Project) Tree(ctx context.Context, names []string) (*Graph, error) {
	roots, err := p.openLocked(ctx, names)
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		roots = sortedKeys(p.manifest.Skills)
	}
	graph := &Graph{Roots: roots}
	for _, key := range slices.Sorted(slices.Values(p.lock.Closure(roots...))) {
		entry := p.lock.Skills[key]
		graph.Skills = append(graph.Skills, GraphNode{key, entry.Ref, entry.Version, entry.Label(), entry.Requirement, entry.Dependencies})
	}
	return graph, nil
}

// openLocked opens a project whose lock is up to date, and returns the keys of some of its skills.
func (p *Project) openLocked(ctx context.Context, names []string) ([]string, error) {
	if err := p.open(ctx, access{network: registry.Offline}); err != nil {
		return nil, err
	}
	keys, err := p.keysOf(names)
	return keys, cmp.Or(err, p.lock.Check(p.manifest))
}

// Reasons is why a skill is in the project.
type Reasons struct {
	Name string `json:"name"`
	Pin  string `json:"pin"`
	// Chains lead from the manifest to the skill: the shortest through each of its dependents.
	Chains [][]Step `json:"chains"`
}

// Step is a skill in a chain, and what the one before asks of it.
type Step struct {
	Name        string           `json:"name"`
	Pin         string           `json:"pin"`
	Requirement lock.Requirement `json:"requirement"`
}

// Why says what brings a skill into the project.
func (p *Project) Why(ctx context.Context, name string) (*Reasons, error) {
	if _, err := p.openLocked(ctx, []string{name}); err != nil {
		return nil, err
	}
	target, err := p.oneKey(name)
	if err != nil {
		return nil, err
	}
	reasons := &Reasons{Name: target, Pin: p.lock.Skills[target].Label()}
	var queue [][]Step
	seen := map[string]bool{}
	visit := func(chain []Step, key string, requirement lock.Requirement) {
		chain = append(slices.Clone(chain), Step{key, p.lock.Skills[key].Label(), requirement})
		if key == target {
			reasons.Chains = append(reasons.Chains, chain)
		} else if !seen[key] {
			queue, seen[key] = append(queue, chain), true
		}
	}
	for _, key := range sortedKeys(p.manifest.Skills) {
		visit(nil, key, p.manifest.Skills[key].Requirement())
	}
	for ; len(queue) > 0; queue = queue[1:] {
		needs := p.lock.Skills[queue[0][len(queue[0])-1].Name].Dependencies
		for _, key := range sortedKeys(needs) {
			visit(queue[0], key, needs[key])
		}
	}
	return reasons, nil
}
