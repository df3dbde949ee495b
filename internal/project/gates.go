package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/compare"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// The gates stand between a new lock and the disk, so that no command goes round them.

// surprises are what the user must confirm beside wider permissions, and the command that shows the first.
type surprises struct {
	lines  []string
	review string
}

// checkPins stops a change of pins that nobody would expect.
func (p *Project) checkPins(l *lock.Lock, also surprises, options ChangeOptions) error {
	for _, key := range sortedKeys(l.Skills) {
		if old := p.lock.Skills[key]; republished(old, l.Skills[key]) && !options.Force {
			return fault.New(fault.ProvenanceMismatch, "the tag %s was moved, and %s has other content under it than is locked", old.Tag, key).
				WithHint("a release should never change, so ask its author; %s shows the change, and skillmoor update %s --force takes it", diffCommand(key, l.Skills[key]), key)
		}
	}
	return p.checkPermissions(l, also, options)
}

func republished(old, fresh lock.Entry) bool {
	if old.Tag != fresh.Tag || old.Digest == fresh.Digest || old.Path != fresh.Path && old.Revision == fresh.Revision || old.Source != fresh.Source {
		return false
	}
	_, version := registry.ParseTag(old.Tag)
	return version != nil
}

// diffCommand returns the command that shows how a new pin differs from the one under key.
func diffCommand(key string, entry lock.Entry) string {
	return "skillmoor diff " + key + " " + text.Arg(entry.Ref.String()+"@"+cmp.Or(entry.Tag, entry.Revision))
}

// checkPermissions stops a change of pins that lets a skill do more than before, unless
// the user confirms it. A dry run only shows the change.
func (p *Project) checkPermissions(l *lock.Lock, also surprises, options ChangeOptions) error {
	lines, first := p.widenings(l)
	headline := "change widens permissions"
	if len(lines) == 0 {
		headline = "change needs confirming"
	}
	lines = append(lines, also.lines...)
	switch {
	case len(lines) == 0 || options.AcceptPermissions:
		return nil
	case options.DryRun:
		for _, line := range lines {
			p.warn(fault.Warn("wider-permissions", "%s", line).WithHint("this will need --accept-permissions"))
		}
		return nil
	case p.options.Confirm != nil && p.options.Confirm("This "+headline+":", lines):
		return nil
	}
	review := cmp.Or(also.review, "skillmoor diff "+strings.Join(p.newPacks[:min(len(p.newPacks), 1)], ""))
	if p.lock.Skills[first].Digest != "" {
		review = diffCommand(first, l.Skills[first])
	} else if first != "" {
		review = "skillmoor info " + text.Arg(l.Skills[first].Ref.String())
	}
	return fault.New(fault.PermissionDenied, "this %s", headline).WithDetails(lines...).
		WithHint("review it with %s, then run this again with --accept-permissions", review)
}

// origin is where a skill is from: a source and a path in it, or else a ref.
type origin struct{ source, place string }

func (p *Project) indexOrigins() map[origin]lock.Entry {
	pins := map[origin]lock.Entry{}
	for _, entry := range p.lock.Skills {
		pins[origin{entry.Source, entry.Path}], pins[origin{place: entry.Ref.String()}] = entry, entry
	}
	return pins
}

// earlierPin returns the pin that an entry replaces, under its key or another.
func (p *Project) earlierPin(key string, entry lock.Entry) (lock.Entry, bool) {
	for _, old := range []lock.Entry{p.lock.Skills[key], p.byOrigin()[origin{entry.Source, entry.Path}], p.byOrigin()[origin{place: entry.Ref.String()}]} {
		if old.Digest != "" {
			return old, true
		}
	}
	return lock.Entry{}, false
}

// widenings describes each pin that gains permissions, and returns the key of the first.
func (p *Project) widenings(l *lock.Lock) (lines []string, first string) {
	earlier := func(key string) (lock.Entry, bool) { return p.earlierPin(key, l.Skills[key]) }
	seen := map[string]bool{}
	var visit func(key, through string)
	visit = func(key, through string) {
		entry := l.Skills[key]
		old, was := earlier(key)
		if seen[key] || entry.IsPath() || !was && entry.Requirement != "" { // a first add is the user's own choice
			return
		}
		seen[key] = true
		if gains := strings.Join(compare.Widened(old.Claims, entry.Claims), ", "); gains != "" {
			line := through + " now needs " + key + ", which has " + gains
			if was {
				line = key + " " + old.Label() + " -> " + entry.Label() + " gains " + gains
			}
			lines, first = append(lines, line), cmp.Or(first, key)
		}
		for _, needed := range sortedKeys(entry.Dependencies) {
			visit(needed, key)
		}
	}
	for _, key := range sortedKeys(l.Skills) {
		if _, was := earlier(key); was {
			visit(key, "")
		}
	}
	return lines, first
}

// introducers returns the dependents of the dependencies that are about to be written.
// Their own files must ask for those, whether or not they are written too.
func (pl *plan) introducers() []*want {
	introduced := map[string]bool{}
	for _, steps := range pl.toWrite() {
		_, direct := pl.manifest.Skills[steps[0].key]
		introduced[steps[0].key] = !direct
	}
	return slices.DeleteFunc(slices.Clone(pl.wants), func(w *want) bool {
		return w.entry.IsPath() || !slices.ContainsFunc(sortedKeys(w.entry.Dependencies), func(key string) bool { return introduced[key] })
	})
}
