package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// review returns what the user should know about a skill that was just pinned.
func (c *choice) review(l *lock.Lock) ([]fault.Warning, error) {
	if c.offer == nil {
		return nil, nil
	}
	around, err := c.offer.Surroundings(c.within)
	if err != nil {
		return nil, err
	}
	warnings := c.offer.Notes(around)
	if absent := slices.DeleteFunc(around.Needs, func(name string) bool { return holdsSkill(l, name) }); len(absent) > 0 {
		warnings = append(warnings, c.siblings(absent))
	}
	if c.checkout == nil {
		return warnings, nil
	}
	if files, err := c.checkout.Listing(); err != nil || files.Digest() != l.Skills[c.key].Digest {
		return nil, cmp.Or(err, c.uncommitted())
	}
	return append(warnings, fault.Warn("local-provider", "%s is pinned from a repository on this machine, which teammates may not have", c.key).
		WithHint("give %s its shared URL in %s; the pins stay", c.request.Ref.Provider, lock.ManifestFile)), nil
}

func (c *choice) uncommitted() error {
	return fault.New(fault.Usage, "%s is outside this project, so only a commit of it can be pinned, and it differs from what would be", c.checkout.Path).
		WithHint("commit it, or copy it into the project; its file:// URL takes the commit as it is")
}

// holdsSkill reports whether the lock has a skill in a folder of that name, here or upstream.
func holdsSkill(l *lock.Lock, name string) bool {
	if _, ok := l.Skills[name]; ok {
		return true
	}
	for _, entry := range l.Skills {
		if strings.HasSuffix("/"+entry.Path, "/"+name) {
			return true
		}
	}
	return false
}

func (c *choice) siblings(names []string) fault.Warning {
	args := make([]string, len(names))
	for i, name := range names {
		if args[i] = (lock.Ref{Provider: c.request.Ref.Provider, Skill: name}).String(); c.request.Path != "" {
			args[i] = "./" + path.Join(path.Dir(c.request.Path), name)
		}
		args[i] = text.Arg(args[i])
	}
	return fault.Warn("sibling-not-installed", "%s refers to %s, which this project does not have", c.key, strings.Join(names, ", ")).
		WithHint("skillmoor add %s", strings.Join(args, " "))
}

func holdsPath(l *lock.Lock, dir string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.Skills)), func(entry lock.Entry) bool { return entry.Path == dir })
}
