package project

import (
	"bytes"
	"slices"

	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Action is what an operation did to a skill.
type Action string

// The actions. The first three are changes to the lock; the others, only to folders.
const (
	Added     Action = "added"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Restored  Action = "installed"
	Repaired  Action = "repaired"
	Cleared   Action = "uninstalled"
	Relinked  Action = "linked"
	Unchanged Action = "unchanged"
)

// Report is what an operation changed or, in a dry run, would change.
type Report struct {
	// Skills are those that changed, and those that the command named.
	Skills []Change `json:"skills"`
	// Locked is how many skills the lock now has.
	Locked      int                `json:"locked"`
	LockChanged bool               `json:"lock_changed"`
	Backups     []Backup           `json:"backups"`
	Skipped     []registry.Skipped `json:"skipped"`
	DryRun      bool               `json:"dry_run"`
}

// Change is what happened to one skill.
type Change struct {
	Name     string       `json:"name"`
	Action   Action       `json:"action"`
	Ref      lock.Ref     `json:"ref,omitzero"`
	Path     string       `json:"path"`
	Version  string       `json:"version,omitempty"`
	Revision string       `json:"revision,omitempty"`
	Digest   store.Digest `json:"digest,omitempty"`
	// Pin and Was describe the pin, and the one it replaced, in a few words.
	Pin string `json:"pin"`
	Was string `json:"was,omitempty"`
	// Folders are those that were written, repaired or removed.
	Folders []string `json:"folders"`
}

func (p *Project) report(pl *plan, named []string, dryRun bool) *Report {
	changes := map[string]*Change{}
	note := func(key string, action Action) *Change {
		entry, locked := pl.lock.Skills[key]
		if !locked {
			entry = p.lock.Skills[key]
		}
		if changes[key] == nil {
			changes[key] = &Change{
				Name: key, Action: action, Ref: entry.Ref, Path: entry.Path,
				Version: entry.Version, Revision: entry.Revision, Digest: entry.Digest, Pin: entry.Label(),
			}
		}
		return changes[key]
	}
	for key, entry := range pl.lock.Skills {
		if old, was := p.lock.Skills[key]; !was {
			note(key, Added)
		} else if !old.Equal(entry) {
			note(key, Updated).Was = old.Label()
		}
	}
	for key := range p.lock.Skills {
		if _, kept := pl.lock.Skills[key]; !kept {
			note(key, Removed)
		}
	}
	for _, s := range pl.steps {
		if action := s.action(); action != Unchanged {
			if s.link != "" {
				action = Relinked
			}
			change := note(s.key, action)
			change.Folders = append(change.Folders, s.label)
		}
	}
	for _, key := range named {
		if _, locked := pl.lock.Skills[key]; locked {
			note(key, Unchanged)
		} else {
			note(key, Removed)
		}
	}

	report := &Report{Locked: len(pl.lock.Skills), LockChanged: !bytes.Equal(pl.lock.Bytes(), p.lockData), DryRun: dryRun}
	for _, key := range sortedKeys(changes) {
		report.Skills = append(report.Skills, *changes[key])
	}
	return report
}

func (s *step) action() Action {
	switch {
	case s.state == Drifted:
		return Repaired
	case !s.blocked() && !slices.Contains([]State{Missing, Outdated, Unwanted}, s.state):
		return Unchanged
	case s.want == nil:
		return Cleared
	}
	return Restored
}
