package project

import (
	"errors"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/compare"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// The gates stand between a new lock and the disk, so that no command goes round them.

// checkPermissions stops a change of pins that lets a skill do more than before, unless
// the user confirms it. A dry run only shows the change.
func (p *Project) checkPermissions(l *lock.Lock, options ChangeOptions) error {
	lines := p.widenings(l)
	switch {
	case len(lines) == 0 || options.AcceptPermissions:
		return nil
	case options.DryRun:
		for _, line := range lines {
			p.warn(fault.Warn("wider-permissions", "%s", line).WithHint("this will need --accept-permissions"))
		}
		return nil
	case p.options.Confirm != nil && p.options.Confirm("This change widens permissions:", lines):
		return nil
	}
	return fault.New(fault.PermissionDenied, "this change widens permissions").WithDetails(lines...).
		WithHint("review it with skillmoor diff NAME, then run this again with --accept-permissions")
}

func (p *Project) widenings(l *lock.Lock) []string {
	type identity struct{ source, path string }
	before := map[identity]lock.Entry{}
	for _, entry := range p.lock.Skills {
		before[identity{entry.Source, entry.Path}] = entry
	}
	// earlier returns the pin that an entry replaces, under its key or another.
	earlier := func(key string) (lock.Entry, bool) {
		if old, was := p.lock.Skills[key]; was && !old.IsPath() {
			return old, true
		}
		old, was := before[identity{l.Skills[key].Source, l.Skills[key].Path}]
		return old, was
	}
	var lines []string
	seen := map[string]bool{}
	var visit func(key, through string)
	visit = func(key, through string) {
		entry := l.Skills[key]
		old, was := earlier(key)
		if seen[key] || entry.IsPath() || was && old.Digest == entry.Digest || !was && entry.Requirement != "" {
			return
		}
		seen[key] = true
		if gains := compare.Widened(old.Claims, entry.Claims); len(gains) > 0 && was {
			lines = append(lines, key+" "+old.Label()+" -> "+entry.Label()+" gains "+strings.Join(gains, ", "))
		} else if len(gains) > 0 {
			lines = append(lines, through+" now needs "+key+", which has "+strings.Join(gains, ", "))
		}
		for _, needed := range sortedKeys(entry.Dependencies) {
			visit(needed, key)
		}
	}
	for _, key := range sortedKeys(l.Skills) {
		if _, was := earlier(key); was { // a first add is the user's own choice
			visit(key, "")
		}
	}
	return lines
}

// noticesOn returns what is known, with no fetch, of the releases that the lock pins.
func (p *Project) noticesOn(m *lock.Manifest, l *lock.Lock) map[string]registry.Notice {
	known := map[string]*registry.Notices{}
	notices := map[string]registry.Notice{}
	for key, entry := range l.Skills {
		name := entry.Ref.Provider
		if _, listed := m.Providers[name]; !listed {
			continue
		}
		if known[name] == nil {
			known[name] = p.provider(m, name).KnownNotices(m.Providers[name].Branch)
		}
		if len(known[name].Rules) > 0 {
			notices[key] = known[name].AboutEntry(key, entry)
		}
	}
	return notices
}

// checkNotices warns of deprecated and yanked pins, and refuses the quarantined ones that refuse names.
func (p *Project) checkNotices(m *lock.Manifest, l *lock.Lock, refuse func(key string) bool) error {
	notices := p.noticesOn(m, l)
	var errs []error
	for _, key := range sortedKeys(notices) {
		notice, entry := notices[key], l.Skills[key]
		switch {
		case notice.Status == registry.Active:
		case notice.Status == registry.Quarantined && refuse(key):
			errs = append(errs, quarantined(m, l, key, notice))
		default:
			p.warn(fault.Warn(string(notice.Status), "%s %s is %s", key, entry.Label(), notice).WithHint("%s", wayOut(m, l, key, notice)))
		}
	}
	return errors.Join(errs...)
}

func quarantined(m *lock.Manifest, l *lock.Lock, key string, notice registry.Notice) error {
	return fault.New(fault.PolicyViolation, "%s %s is %s", key, l.Skills[key].Label(), notice).WithHint("%s", wayOut(m, l, key, notice))
}

// wayOut says how to leave a release that its provider warns of.
func wayOut(m *lock.Manifest, l *lock.Lock, key string, notice registry.Notice) string {
	entry := l.Skills[key]
	hint := "skillmoor update " + key + " moves to another version"
	if _, onRev := entry.Requirement.Rev(); onRev {
		hint = "skillmoor add " + text.Arg(entry.Ref.String()+"@*") + " moves to another version"
	}
	if notice.Replacement != "" {
		hint = "its replacement is " + notice.Replacement + " (skillmoor add " + text.Arg(entry.Ref.Provider+":"+notice.Replacement) + "); " + hint
	}
	if notice.Status != registry.Quarantined {
		return hint
	}
	if _, direct := m.Skills[key]; !direct {
		return hint + ", and skillmoor why " + key + " shows what to remove otherwise"
	}
	return hint + ", and skillmoor remove " + key + " drops it"
}

// introducers returns the dependents of the dependencies that are about to be written.
// Their own files must ask for those, whether or not they are written too.
func (pl *plan) introducers() []*want {
	var keys []string
	for _, steps := range pl.toWrite() {
		if _, direct := pl.manifest.Skills[steps[0].key]; !direct {
			keys = append(keys, pl.lock.Dependents(steps[0].key)...)
		}
	}
	return slices.DeleteFunc(slices.Clone(pl.wants), func(w *want) bool { return w.entry.IsPath() || !slices.Contains(keys, w.key) })
}
