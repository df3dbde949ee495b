package project

import (
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// keysOf returns the keys of the project's skills that have the given names or refs. A
// plugin's name stands for the skills that were added as it.
func (p *Project) keysOf(names []string) ([]string, error) {
	keys := []string{}
	for _, name := range names {
		if key, found := p.keyOf(name); found {
			keys = append(keys, key)
		} else if members := p.membersOf(name); len(members) > 0 {
			keys = append(keys, members...)
		} else {
			return nil, fault.New(fault.NotFound, "this project has no skill named %s", name).
				WithHint("%s", text.Suggest(name, slices.Concat(sortedKeys(p.manifest.Skills), sortedKeys(p.lock.Skills)), "skillmoor list shows its skills"))
		}
	}
	return keys, nil
}

// keyOf returns the key of the project's skill with the given name or ref.
func (p *Project) keyOf(name string) (string, bool) {
	_, asked := p.manifest.Skills[name]
	if _, locked := p.lock.Skills[name]; asked || locked {
		return name, true
	}
	ref, err := lock.ParseRef(name)
	if err != nil || ref.Provider == "" {
		return "", false
	}
	key, found := p.keysByRef()[ref.Bare().Legal()]
	return key, found
}

// indexRefs returns the keys by every ref that the project files give a skill. The
// manifest outranks the lock, and an earlier key a later one.
func (p *Project) indexRefs() map[lock.Ref]string {
	keys := map[lock.Ref]string{}
	for _, key := range slices.Backward(sortedKeys(p.lock.Skills)) {
		entry := p.lock.Skills[key]
		keys[entry.Ref.Legal()], keys[lock.PathRef(entry.Ref.Provider, entry.Path)] = key, key
	}
	for _, key := range slices.Backward(sortedKeys(p.manifest.Skills)) {
		keys[p.manifest.Skills[key].Ref.Bare().Legal()] = key
	}
	return keys
}

func every(string) bool { return true }
func none(string) bool  { return false }

// amongOrAll is among, for a command that takes no names to mean all.
func amongOrAll(keys []string) func(string) bool {
	if len(keys) == 0 {
		return every
	}
	return among(keys)
}

// among returns the test for being one of the keys.
func among(keys []string) func(string) bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return func(key string) bool { return set[key] }
}

// oneKey is keysOf for a command that takes a single skill.
func (p *Project) oneKey(name string) (string, error) {
	keys, err := p.keysOf([]string{name})
	if err != nil {
		return "", err
	} else if len(keys) > 1 {
		return "", fault.New(fault.Usage, "%s is a plugin with %d skills", name, len(keys)).WithHint("name one of them: %s", strings.Join(text.Some(keys, 10), ", "))
	}
	return keys[0], nil
}
