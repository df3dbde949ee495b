package project

import (
	"errors"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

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
			notices[key] = p.lockedTrack(m, entry).KnownNotice(known[name], key)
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
	if notice.Status == registry.Deprecated { // update would choose it again
		hint = "skillmoor resolve " + key + " shows its other versions"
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
