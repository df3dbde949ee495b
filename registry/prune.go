package registry

import (
	"errors"

	"github.com/go-git/go-git/v5/plumbing"
)

// Keep names a skill at a commit that must survive pruning.
type Keep struct {
	Provider *Provider
	Commit   plumbing.Hash
	Path     string
}

// Prune drops every git object that the kept skills do not need. The Registry must be Offline.
func (r *Registry) Prune(kept []Keep) error {
	needed := map[string]map[plumbing.Hash]bool{}
	for _, keep := range kept {
		dir := keep.Provider.objects.Dir()
		if needed[dir] == nil {
			needed[dir] = map[plumbing.Hash]bool{}
		}
		keep.trace(needed[dir])
	}
	all, err := r.cache.AllObjects()
	for _, objects := range all {
		if ids := needed[objects.Dir()]; ids == nil {
			err = errors.Join(err, objects.Remove())
		} else {
			err = errors.Join(err, objects.Keep(func(id plumbing.Hash) bool { return ids[id] }))
		}
	}
	return errors.Join(err, r.cache.RemoveIndexes(), r.cache.RemoveAbandoned())
}

// trace adds the objects that are read in finding and installing the skill. What is
// absent or damaged already is not this function's concern.
func (k Keep) trace(ids map[plumbing.Hash]bool) {
	surveyed := ids[k.Commit]
	s := newSnapshot(tracingView{&gitView{k.Provider, k.Commit}, func(o Object) { ids[o.ID] = true }}, "", "", k.Commit)
	if !surveyed {
		_, _ = s.survey(".")
	}
	_, _ = s.Package(k.Path)
}
