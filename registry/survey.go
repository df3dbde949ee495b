package registry

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/skill"
)

// The limits of one provider.
const (
	maxSkills      = 200_000
	maxTreeEntries = 2_000_000
	maxTreeDepth   = 512
)

// survey is where the skills below one folder are. It comes from the trees alone, apart
// from any CANarchy manifests, which say for themselves where their skill is.
type survey struct {
	within string
	places []*place
	links  []node // any of these may be another name for a skill's folder

	// The places by their folder's path, by its legal name, and by the name in a CANarchy manifest.
	byPath, byFolderName, byCanarchyName func() map[string][]*place
}

// place is a folder that holds a skill, not yet read.
type place struct {
	dir       node
	manifests []node
	alone     bool // the manifests are all that it holds

	canarchy     *skill.Canarchy
	canarchyPath string
	broken       error // why the CANarchy manifest is of no use
}

func (s *Snapshot) survey(within string) (*survey, error) {
	return s.surveys.get(within, func() (*survey, error) {
		top, err := s.resolve(within)
		if leadsNowhere(err) || err == nil && top.mode != filemode.Dir {
			return nil, fault.New(fault.NotFound, "%s has no folder %s", s.name, within).WithHint("check the path, and the branch")
		} else if err != nil {
			return nil, err
		}
		w := surveyor{snapshot: s, survey: &survey{within: top.path}}
		if err := w.walk(top, 0); err != nil {
			return nil, err
		}
		if err := w.readCanarchy(); err != nil {
			return nil, err
		}
		w.byPath = w.index(func(p *place) string { return p.dir.path })
		w.byFolderName = w.index(func(p *place) string { return skill.LegalName(s.folderName(p.dir.path)) })
		w.byCanarchyName = w.index(func(p *place) string {
			if p.canarchy == nil {
				return ""
			}
			return p.canarchy.Name
		})
		return w.survey, nil
	})
}

func (v *survey) index(key func(*place) string) func() map[string][]*place {
	return sync.OnceValue(func() map[string][]*place {
		groups := groupBy(v.places, key)
		delete(groups, "")
		return groups
	})
}

type surveyor struct {
	*survey
	snapshot *Snapshot
	entries  int
	canarchy []node
}

func (w *surveyor) walk(dir node, depth int) error {
	entries, err := w.snapshot.view.list(dir)
	if err != nil {
		return err
	}
	if found := placeOf(dir, entries); len(found.manifests) > 0 {
		w.places = append(w.places, new(found))
	}
	switch w.entries += len(entries); {
	case w.entries > maxTreeEntries:
		return fault.New(fault.LimitExceeded, "%s has more than the limit of 2,000,000 tree entries", w.snapshot.name)
	case len(w.places)+len(w.canarchy) > maxSkills:
		return fault.New(fault.LimitExceeded, "%s has more than the limit of 200,000 skills", w.snapshot.name)
	case depth > maxTreeDepth:
		return fault.New(fault.LimitExceeded, "%s has folders nested deeper than the limit of %d levels", w.snapshot.name, maxTreeDepth)
	}
	for _, entry := range entries {
		switch {
		case entry.Name == "" || entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/"):
			// No path can name it. Inside a skill, it gets that skill refused.
		case entry.Mode == filemode.Dir:
			if err := w.walk(dir.child(entry), depth+1); err != nil {
				return err
			}
		case entry.Mode == filemode.Symlink && !skill.Defines(entry.Name):
			w.links = append(w.links, dir.child(entry))
		case entry.Mode.IsFile() && skill.MayBeCanarchy(entry.Name):
			w.canarchy = append(w.canarchy, dir.child(entry))
		}
	}
	return nil
}

func placeOf(dir node, entries []gitfetch.TreeEntry) place {
	found := place{dir: dir}
	for _, entry := range entries {
		if entry.Mode.IsFile() && skill.Defines(entry.Name) {
			found.manifests = append(found.manifests, dir.child(entry))
		}
	}
	found.alone = len(found.manifests) == len(entries)
	return found
}

// readCanarchy gives each CANarchy manifest its place, instead of the plain one.
func (w *surveyor) readCanarchy() error {
	if err := w.snapshot.view.require(w.canarchy, gitfetch.MaxUnpacked); err != nil {
		return err
	}
	var described []*place
	taken := map[string]bool{}
	for _, manifest := range w.canarchy {
		found, err := w.snapshot.canarchyPlace(manifest)
		if err != nil {
			return err
		}
		if found != nil {
			described, taken[found.dir.path] = append(described, found), true
		}
	}
	w.places = append(slices.DeleteFunc(w.places, func(p *place) bool { return taken[p.dir.path] }), described...)
	return nil
}

func (s *Snapshot) canarchyPlace(manifest node) (*place, error) {
	data, err := s.readManifest(manifest)
	if _, tooLarge := errors.AsType[*skill.Problem](err); tooLarge {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c, broken := skill.ReadCanarchy(path.Base(manifest.path), data)
	if c == nil {
		return nil, nil
	}
	home := path.Dir(manifest.path)
	broken = locate(home, broken)
	if c.Entry != "" {
		entry, err := s.resolve(c.Entry)
		switch {
		case err == nil && entry.mode.IsFile():
			home = path.Dir(c.Entry)
		case err == nil || leadsNowhere(err):
			broken = cmp.Or[error](broken, &skill.Problem{Code: "invalid-manifest", File: manifest.path, Cause: "the entry " + c.Entry + " is not a file in the repository"})
		default:
			return nil, err
		}
	}
	found, err := s.placeAt(home)
	if err != nil {
		return nil, err
	}
	found.canarchy, found.canarchyPath, found.broken = c, manifest.path, broken
	return found, nil
}

// placeAt returns the folder at a path as a place, whether or not it has a manifest.
func (s *Snapshot) placeAt(name string) (*place, error) {
	dir, err := s.resolve(name)
	if err != nil {
		return nil, err
	}
	if dir.mode != filemode.Dir {
		return nil, errNoSuchPath
	}
	entries, err := s.view.list(dir)
	return new(placeOf(dir, entries)), err
}

// locate makes the file that a problem names a path from the root.
func locate(dir string, err error) error {
	if problem, ok := errors.AsType[*skill.Problem](err); ok {
		problem.File = path.Join(dir, problem.File)
	}
	return err
}

// proper returns the places that are no fixtures.
func (v *survey) proper() []*place {
	return slices.DeleteFunc(slices.Clone(v.places), func(p *place) bool { return v.isFixture(p.dir.path) })
}

// isFixture reports whether a folder below the surveyed one is there for someone's tests.
func (v *survey) isFixture(dir string) bool {
	below := strings.TrimPrefix(dir+"/", v.within+"/")
	parts := strings.Split(strings.ToLower(below), "/")
	return slices.ContainsFunc(parts[:max(len(parts)-2, 0)], func(part string) bool {
		return slices.Contains(fixtureFolders, part)
	})
}

var fixtureFolders = []string{
	"test", "tests", "__tests__", "testdata", "test-data", "test_data",
	"fixture", "fixtures", "__fixtures__", "test-fixtures", "test_fixtures", "node_modules",
}

func groupBy[T any](items []T, key func(T) string) map[string][]T {
	groups := make(map[string][]T, len(items))
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}
