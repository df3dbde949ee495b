package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// entries puts choices in a manifest's [skills].
type entries struct {
	manifest   *lock.Manifest
	byIdentity map[identity]string
	byFolder   map[string]string
	fresh      map[string]bool
}

// identity is what makes a skill the same skill: its provider and path.
type identity struct{ provider, path string }

func newEntries(m *lock.Manifest, l *lock.Lock) *entries {
	e := &entries{m, map[identity]string{}, map[string]string{}, map[string]bool{}}
	for _, key := range slices.Backward(sortedKeys(m.Skills)) {
		request := m.Skills[key]
		e.byFolder[lock.FolderKey(key)] = key
		if entry := l.Skills[key]; request.Path != "" {
			e.byIdentity[identity{path: request.Path}] = key
		} else if entry.Ref == request.Ref.Bare() {
			e.byIdentity[identity{entry.Ref.Provider, entry.Path}] = key
		}
	}
	return e
}

func (e *entries) put(c *choice, as string, agents []string) error {
	request, old := c.request, c.key
	id := identity{path: request.Path}
	if request.Path == "" && c.offer != nil {
		id = identity{request.Ref.Provider, c.offer.Path}
	}
	// CANarchy manifests can describe several skills in one folder.
	if old == "" && !skill.MayBeCanarchy(path.Base(c.offer.ManifestPath)) {
		old = e.byIdentity[id]
	}
	if c.key = cmp.Or(as, old); c.key == "" {
		c.key = c.offer.Name
	}
	if holder := e.byFolder[lock.FolderKey(c.key)]; holder != "" && holder != old {
		// A path skill may take a pinned one's place: that is how an edit is kept.
		held := e.manifest.Skills[holder]
		if e.fresh[holder] || held.Ref.Bare().Legal() != request.Ref.Bare() && request.Path == "" || held.Path != "" {
			return e.taken(c, holder)
		}
		old = holder
	}
	if before, was := e.manifest.Skills[old]; was {
		switch {
		case !c.explicit && request.Path == "":
			request = before
		case e.fresh[old] && before.Requirement() != request.Requirement() && before.Requirement() != lock.Any:
			// Asked for twice in one command, it must satisfy both.
			if !before.Requirement().IsRange() || !request.Requirement().IsRange() || strings.Contains(before.Ref.Range+request.Ref.Range, "||") {
				return fault.New(fault.Usage, "%s is asked for twice, in different ways", request.Ref.Bare()).WithHint("name it once")
			}
			request.Ref.Range = before.Ref.Range + ", " + request.Ref.Range
		}
		request.Agents, request.Inactive, request.Grant = before.Agents, before.Inactive, before.Grant
		request.Plugins = before.Plugins
		for _, plugin := range c.request.Plugins { // one that was asked for by itself must not go with a plugin
			if len(before.Plugins) > 0 && !slices.Contains(before.Plugins, plugin) {
				request.Plugins = append(slices.Clone(request.Plugins), plugin)
			}
		}
		delete(e.manifest.Skills, old)
		delete(e.byFolder, lock.FolderKey(old))
		if agents != nil { // asking for one more agent takes the skill from none
			agents = slices.Compact(slices.Sorted(slices.Values(slices.Concat(agents, agentsOf(e.manifest, before)))))
		}
	}
	if agents != nil {
		if request.Agents = agents; slices.Equal(agents, slices.Sorted(slices.Values(e.manifest.Agents))) {
			request.Agents = nil
		}
	}
	e.manifest.Skills[c.key], e.byIdentity[id], e.byFolder[lock.FolderKey(c.key)], e.fresh[c.key] = request, c.key, c.key, true
	return nil
}

func (e *entries) taken(c *choice, holder string) error {
	describe := func(r lock.Request) string { return cmp.Or(r.Path, r.Ref.Bare().String()) }
	code := fault.WouldOverwrite
	if e.fresh[holder] {
		code = fault.Ambiguous
	}
	return fault.New(code, "%s and %s would both be installed as %s", describe(e.manifest.Skills[holder]), describe(c.request), holder).
		WithHint("add %s by itself with --as NAME, to give it another folder, or remove the other first", text.Arg(describe(c.request)))
}
