package project

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/skillmoor/skillmoor/internal/compare"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Differences are what changed in some skills.
type Differences struct {
	// Bump is the largest of the skills' bumps.
	Bump   compare.Bump `json:"bump"`
	Skills []Difference `json:"skills"`
}

// Difference is what changed in one skill. From or To is nil if it is not on that side.
type Difference struct {
	Name string   `json:"name"`
	From *Release `json:"from"`
	To   *Release `json:"to"`
	// Origin is set if the skill now comes from another repository or folder.
	Origin string `json:"origin,omitempty"`
	*compare.Changes
}

func collect(list ...Difference) *Differences {
	all := &Differences{Skills: list}
	for _, d := range list {
		all.Bump = max(all.Bump, d.Bump)
	}
	return all
}

func difference(before, after *found) (Difference, error) {
	d := Difference{Name: cmp.Or(after, before).key}
	var sides [2]compare.Side
	for i, f := range []*found{before, after} {
		if f == nil {
			continue
		}
		release := releaseOf(f.entry)
		if release.Digest = f.Digest; i == 0 {
			d.From = release
		} else {
			d.To = release
		}
		if f.pkg != nil {
			sides[i] = compare.Side{Skill: f.offer.Skill, Files: f.files, Read: f.pkg.Read}
		}
	}
	if origin := func(e lock.Entry) string { return strings.TrimSpace(e.Source + " " + e.Path) }; after != nil && (before == nil || origin(before.entry) != origin(after.entry)) {
		d.Origin = origin(after.entry)
	}
	var err error
	d.Changes, err = compare.Sides(sides[0], sides[1])
	return d, err
}

// Diff compares two versions of a skill. Each is a locked skill, a folder, or a ref with a
// version, range, tag, branch or commit after its @. With no second one, a locked skill is
// compared with the best version that its request allows.
func (p *Project) Diff(ctx context.Context, from, to string) (*Differences, error) {
	if err := p.open(ctx, access{optional: true}); err != nil {
		return nil, err
	}
	ts := p.targets("", false)
	before, err := ts.side(ctx, from)
	if err != nil {
		return nil, err
	}
	var after *found
	switch {
	case to != "":
		after, err = ts.side(ctx, to)
	case before.locked && before.provider != nil:
		after, err = p.wanted(ctx, ts, before.key)
	default:
		err = fault.New(fault.Usage, "%s is not a pinned skill, so there is nothing to compare it with", from).WithHint("give two versions, as in skillmoor diff core:pdf@1.0.0 core:pdf@1.1.0")
	}
	if err != nil {
		return nil, err
	}
	d, err := registry.Do(ctx, func() (Difference, error) { return difference(before, after) })
	if err != nil {
		return nil, err
	}
	for _, f := range []*found{before, after} {
		// A person may review what was quarantined. An agent must not be handed its text.
		if p.options.RefsOnly && f.notice().Status == registry.Quarantined {
			p.warn(fault.Warn("quarantined", "%s %s is %s, so no patch is shown", f.key, f.entry.Label(), f.notice()))
			for i := range d.Files {
				d.Files[i].Patch = ""
			}
		}
	}
	return collect(d), nil
}

// wanted returns what update would pin for a locked skill. If update could not, it is the
// best that the request allows, which is what there is to review.
func (p *Project) wanted(ctx context.Context, ts *targets, key string) (*found, error) {
	var pin registry.Pin
	if r, err := p.resolve(ctx, p.manifest, resolveOptions{renew: among([]string{key})}); err == nil {
		s := r.under(key)
		o, l := r.chosen(s)
		if o != nil && !o.locked {
			pin = l.pin
		} else if better, _ := r.passedOver(s, r.ranges()[s]); o != nil && better == nil {
			return registry.Do(ctx, func() (*found, error) { return p.findHeld(key) })
		}
	}
	entry := p.lock.Skills[key]
	return registry.Do(ctx, func() (f *found, err error) {
		best := pin
		if best.Offer == nil {
			if best, err = p.lockedTrack(p.manifest, entry).Best(cmp.Or(entry.Requirement, lock.Any), true); err != nil {
				return nil, err
			}
		}
		if f, err = ts.foundAt(best); err == nil {
			f.key = key
		}
		return f, err
	})
}

// side returns the version of a skill that an argument of diff names.
func (ts *targets) side(ctx context.Context, arg string) (*found, error) {
	if (source.IsPath(arg) || strings.HasPrefix(arg, ".")) && !ts.options.RefsOnly {
		return ts.sideOnDisk(arg)
	}
	if key, ok := ts.keyOf(arg); ok && !strings.Contains(arg, "@") && ts.answers(key, arg) {
		return registry.Do(ctx, func() (*found, error) { return ts.findHeld(key) })
	}
	name, at, _ := strings.Cut(arg, "@")
	if source.IsURL(arg) && !ts.isRef(arg) {
		name, at = arg, ""
	}
	c, err := ts.chooseOne(ctx, name)
	if err != nil {
		return nil, err
	}
	track := ts.trackIn(ts.providers, c.request.Ref)
	if key, ok := ts.keyOf(c.request.Ref.String()); ok && ts.answers(key, name) {
		track.Locked = new(ts.lock.Skills[key])
	}
	return registry.Do(ctx, func() (*found, error) {
		refs, err := track.Provider.Refs()
		if err != nil {
			return nil, err
		}
		requirement := c.request.Requirement()
		_, isBranch := refs.Branches[at]
		_, isTag := refs.Tags[at]
		switch ref, err := lock.ParseRef("skill@" + at); {
		case at == "":
		case isBranch:
			requirement = lock.Require("", at, "")
		case err != nil || len(at) >= 7 && lock.IsCommitID(at) || isTag && !unicode.IsDigit(rune(at[0])) || ref.IsPath():
			requirement = lock.Require("", "", at)
		default:
			requirement = lock.Require(ref.Range, "", "")
		}
		pin, err := track.Best(requirement, false)
		if fault.Is(err, fault.ResolutionFailed) {
			return nil, fault.List(err)[0].WithHint("skillmoor resolve %s shows its versions", text.Arg(track.Ref.String()))
		} else if err != nil {
			return nil, err
		}
		return ts.foundAt(pin)
	})
}

func (ts *targets) sideOnDisk(arg string) (*found, error) {
	folder, err := ts.workingCopy(arg)
	if err != nil {
		return nil, err
	}
	snapshot, within, err := ts.readFolder(folder)
	if err != nil {
		return nil, err
	}
	f := &found{want: &want{entry: lock.Entry{Path: arg}}}
	if f.offer, err = snapshot.Find(lock.PathRef("", within), within); err != nil {
		return nil, err
	}
	if f.pkg, err = snapshot.Package(f.offer.Path); err != nil {
		return nil, err
	}
	f.files, err = f.pkg.Listing()
	f.key, f.Digest = f.offer.Name, f.files.Digest()
	return f, err
}

// DiffBase compares the lock with the one at a git revision of the project. What it shows
// comes from the providers, and is checked against both locks.
func (p *Project) DiffBase(ctx context.Context, base string) (*Differences, error) {
	if err := p.open(ctx, access{network: registry.Lazy}); err != nil {
		return nil, err
	}
	if err := p.lock.Check(p.manifest); err != nil {
		return nil, err
	}
	old, err := p.editionAt(ctx, base)
	if err != nil {
		return nil, err
	}
	oldManifest, oldLock := old.manifest, old.lock
	changed := map[string]bool{}
	for _, l := range []*lock.Lock{oldLock, p.lock} {
		for key := range l.Skills {
			before, after := oldLock.Skills[key], p.lock.Skills[key]
			if before.Digest != after.Digest || before.Revision != after.Revision || before.Path != after.Path || before.Source != after.Source ||
				len(before.Differences(after.Claims)) > 0 {
				changed[key] = true
			}
		}
	}
	side := func(m *lock.Manifest, l *lock.Lock, key string) (*found, error) {
		switch entry, locked := l.Skills[key]; {
		case !locked:
			return nil, nil
		case entry.IsPath(): // its files are in git's own diff
			return &found{want: &want{key: key, entry: entry}}, nil
		case !m.SameSource(entry):
			return nil, fault.New(fault.LockOutdated, "at %s, %s is locked to a source that %s does not name", base, key, lock.ManifestFile).WithHint("choose another base")
		}
		return p.findLocked(m, l, key)
	}
	list, err := registry.Each(ctx, sortedKeys(changed), func(key string) (Difference, error) {
		before, beforeErr := side(oldManifest, oldLock, key)
		after, afterErr := side(p.manifest, p.lock, key)
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return Difference{}, err
		}
		return difference(before, after)
	})
	if err != nil {
		return nil, err
	}
	return collect(list...), nil
}
