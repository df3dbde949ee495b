//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// mount is a path of the real file system that shows in the cell. Showing allows nothing by itself.
type mount struct {
	Path  string
	IsDir bool
	// Writable is set where the broker has something to change.
	Writable bool
}

// mounts returns the fewest that hold all that is allowed. It looks into no folder, so a project's size costs nothing.
func (p *pathRules) mounts() ([]mount, error) {
	var all []mount
	for _, a := range p.Areas {
		if !a.Allows {
			continue
		}
		m := mount{Path: a.Base, Writable: a.Access == Write}
		if within(p.Project, a.Base) && !a.Verified { // in one mount, files can move between its folders
			m.Path = p.Project
		}
		info, err := os.Lstat(m.Path)
		// A file is made and replaced in its folder, and one that is absent may appear there.
		for m.Path != separator && (m.Writable && (err != nil || !info.IsDir()) || err != nil && filepath.Dir(m.Path) != separator) {
			m.Path = filepath.Dir(m.Path)
			info, err = os.Lstat(m.Path)
		}
		if m.Path == separator || within("/proc", m.Path) || within("/sys", m.Path) || within("/dev", m.Path) {
			return nil, fmt.Errorf("%w: %s", ErrTooWide, a)
		} else if err == nil {
			m.IsDir = info.IsDir()
			all = append(all, m)
		}
	}
	slices.SortFunc(all, func(a, b mount) int { return cmp.Compare(a.Path+separator, b.Path+separator) })
	var outer []mount
	for _, m := range all {
		if last := len(outer) - 1; last >= 0 && within(outer[last].Path, m.Path) {
			outer[last].Writable = outer[last].Writable || m.Writable
		} else {
			outer = append(outer, m)
		}
	}
	return outer, nil
}

// unguarded returns the places that Landlock lets the command read by itself, and start programs
// from: those that are trusted, and have nothing denied in them.
func (p *pathRules) unguarded() (places []string) {
	for _, a := range p.Areas {
		if a.Verified || a.Program || a.Trusted && !p.deniesIn(Read, a.Base) {
			places = append(places, a.Base)
		}
	}
	return places
}
