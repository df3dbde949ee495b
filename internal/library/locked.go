package library

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// lockedIndex returns the index of the locked skills, deactivated ones included.
func (s *state) lockedIndex(ctx context.Context) (*search.Index, error) {
	return s.locked.get(func(w *watch) (*search.Index, error) {
		var contents search.Contents
		parents := map[string]bool{}
		for i, pin := range s.Pins() {
			contents.Entries = append(contents.Entries, search.Entry{
				Location: s.locationOf(pin), Stamp: s.stampOf(pin, w),
				Read: func() (*search.Document, error) {
					pkg, err := s.Open(ctx, s.Pins()[i])
					if err != nil {
						return nil, err
					}
					return documentOf(ctx, pkg)
				},
			})
			for _, folder := range pin.Folders { // installing may make a skill readable
				if parent := filepath.Dir(folder); !parents[parent] {
					parents[parent] = true
					w.add(parent)
				}
			}
		}
		name := "locked in " + s.Root()
		x, err := search.Update(ctx, s.Cache(), name, s.index(name), contents)
		w.incomplete = err == nil && x.Count < len(contents.Entries) // any file of a folder may be what is mended
		return x, err
	})
}

func documentOf(ctx context.Context, pkg *project.Package) (*search.Document, error) {
	return search.Read(pkg.Skill, func(name string) ([]byte, error) { return pkg.Read(ctx, name, skill.MaxManifest) })
}

// stampOf covers all that the lock claims, so that a false claim is found when it is made.
func (s *state) stampOf(pin project.Pin, w *watch) string {
	if !pin.IsPath() {
		return string(store.DigestOf(fmt.Append(nil, pin.Key, pin.Entry)))
	}
	dir := s.SourceOf(pin)
	stamp := []string{pin.Key, dir, w.addDetail(dir).String()}
	for _, name := range slices.Concat(skill.ManifestNames, []string{skill.CodexSettings, strings.ToLower(skill.Markdown)}) {
		stamp = append(stamp, w.addDetail(filepath.Join(dir, name)).String())
	}
	return strings.Join(stamp, "\n")
}

func (s *state) locationOf(pin project.Pin) search.Location {
	l := search.Location{
		Origin: search.Locked, Ref: cmp.Or(pin.Ref.String(), pin.Key), Provider: pin.Ref.Provider, Path: pin.Path,
		Key: pin.Key, Inactive: !pin.Active, Releases: []search.Release{releaseOf(pin.Version, pin.Notice)},
	}
	l.Releases[0].Trust = pin.Trust
	for _, folder := range pin.Folders {
		l.Folders = append(l.Folders, s.Label(folder))
	}
	return l
}

func releaseOf(version string, notice registry.Notice) search.Release {
	trust := lock.Discovered
	if notice.Status == registry.Quarantined {
		trust = lock.Quarantined
	}
	return search.Release{Version: version, Channel: notice.Channel, Status: string(notice.Status), Trust: trust}
}

// recordsOf returns all the skills of an index.
func recordsOf(x *search.Index) (records []search.Record, err error) {
	records = make([]search.Record, x.Count)
	for i := 0; i < x.Count && err == nil; i++ {
		records[i], err = x.Record(i)
	}
	return records, err
}

// lockedRecords returns the locked skills that can be read, and why the others cannot.
func (r *Reader) lockedRecords(ctx context.Context) (records []search.Record, problems []search.Problem, err error) {
	records, err = mending(ctx, r, func() ([]search.Record, error) {
		s, err := r.open(ctx)
		if err != nil {
			return nil, err
		}
		x, err := s.lockedIndex(ctx)
		if err != nil {
			return nil, err
		}
		if problems, err = x.Problems(); err != nil {
			return nil, err
		}
		return recordsOf(x)
	})
	return records, problems, err
}

// unreadable warns of the locked skills that an answer leaves out. If that is all of them,
// an empty answer would be a wrong one, so it is an error.
func (r *Reader) unreadable(problems []search.Problem, readable int) error {
	if len(problems) == 0 {
		return nil
	}
	const hint = "run skillmoor install, or skillmoor verify"
	summary := fmt.Sprintf("%s cannot be read (%s)", text.Count(len(problems), "locked skill"), problems[0].Reason)
	if readable == 0 {
		return fault.New(problems[0].Code, "%s", summary).WithHint(hint)
	}
	r.warn(fault.Warn("unreadable-skill", "%s", summary).WithHint(hint))
	return nil
}
