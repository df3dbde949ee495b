package project

import (
	"slices"

	"github.com/skillmoor/skillmoor/lock"
)

// placement is the agents that a skill is for: those it is installed for, which is nil
// if it is inactive, and those it would be if every skill were active.
type placement struct{ active, all []string }

// placements gives each skill its own agents, and those of the skills that depend on it.
func placements(m *lock.Manifest, l *lock.Lock) map[string]placement {
	placed := map[string]placement{}
	extend := func(list *[]string, agents []string) bool {
		fresh := slices.DeleteFunc(slices.Clone(agents), func(id string) bool { return slices.Contains(*list, id) })
		grew := *list == nil || len(fresh) > 0
		*list = append(append([]string{}, *list...), fresh...)
		return grew
	}
	var spread func(key string, agents []string, active bool)
	spread = func(key string, agents []string, active bool) {
		at := placed[key]
		active = active && !m.Skills[key].Inactive
		grew := extend(&at.all, agents)
		if active && extend(&at.active, agents) || grew {
			placed[key] = at
			for _, needed := range sortedKeys(l.Skills[key].Dependencies) {
				spread(needed, agents, active)
			}
		}
	}
	for _, key := range sortedKeys(m.Skills) {
		spread(key, agentsOf(m, m.Skills[key]), true)
	}
	return placed
}
