package library

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
)

// rootsVariable lists folders to look in for installed skills, in place of the agents' own.
const rootsVariable = "SKILL_ROUTER_PATHS"

// Root is a folder that was looked in.
type Root struct {
	Path string `json:"path"`
	// Scope is project, user, or the name of the variable that lists it.
	Scope string `json:"scope"`
	// SkillCount counts the skills in it, locked ones too.
	SkillCount int `json:"skill_count"`
}

// installed is the skills in the roots that the lock did not put there.
type installed struct {
	roots roots
	index *search.Index
}

// roots are real paths, and no symlink is followed out of them.
type roots []Root

// resolve returns the real path of something, if that is inside the roots.
func (rs roots) resolve(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	for _, root := range rs {
		if relative, err := filepath.Rel(root.Path, target); err == nil && filepath.IsLocal(relative) {
			return target, nil
		}
	}
	return "", fault.New(fault.PermissionDenied, "%s is a symlink out of the skill folders, and was not followed", filepath.Base(path))
}

// read returns a manifest, or nil if there is none.
func (rs roots) read(path string) ([]byte, error) {
	target, err := rs.resolve(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	info, err := os.Stat(target)
	switch name := filepath.Base(target); {
	case err != nil:
		return nil, err
	case !skill.Defines(name) && name != filepath.Base(path): // a pull request can make a root of any folder, and link to its .env
		return nil, fault.New(fault.PermissionDenied, "%s is a symlink to another kind of file, and was not followed", filepath.Base(path))
	case !info.Mode().IsRegular():
		return nil, fault.New(fault.ManifestInvalid, "%s is not a file", filepath.Base(path))
	case info.Size() > skill.MaxManifest:
		return nil, skill.CheckSize(filepath.Base(path), info.Size())
	}
	return os.ReadFile(target)
}

// open returns the skill in a folder, and its SKILL.md.
func (rs roots) open(dir string) (s *skill.Skill, d *search.Document, markdown []byte, err error) {
	defer func() {
		if problem, ok := errors.AsType[*skill.Problem](err); ok {
			err = problem.Fault()
		}
	}()
	entries, err := os.ReadDir(dir)
	manifests, hasSettings := map[string][]byte{}, false
	for _, entry := range entries {
		if name := entry.Name(); err == nil && skill.Defines(name) {
			if manifests[name], err = rs.read(filepath.Join(dir, name)); err == nil && manifests[name] == nil {
				err = fault.New(fault.ManifestInvalid, "%s is a symlink to nothing", name)
			}
			if skill.IsMarkdown(name) && markdown == nil {
				markdown = manifests[name]
			}
		}
		hasSettings = hasSettings || entry.Name() == path.Dir(skill.CodexSettings)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	if s, err = skill.Read(filepath.Base(dir), manifests); err != nil {
		return nil, nil, nil, err
	}
	d, err = search.Read(s, func(name string) ([]byte, error) {
		if name == skill.Markdown {
			return markdown, nil
		} else if !hasSettings {
			return nil, nil
		}
		return rs.read(filepath.Join(dir, name))
	})
	return s, d, markdown, err
}

// installedSkills looks through the roots.
func (s *state) installedSkills(ctx context.Context) (*installed, error) {
	return s.installed.get(func(w *watch) (_ *installed, err error) {
		sc := &scanner{watch: w, managed: map[string]bool{}, seen: map[string]bool{}, added: map[string]bool{}}
		for _, pin := range s.Pins() {
			for _, folder := range pin.Folders {
				sc.managed[folder] = true
			}
			if pin.IsPath() {
				sc.managed[s.SourceOf(pin)] = true
			}
		}
		sc.findRoots(s)
		name := "installed in"
		for i, root := range sc.roots {
			sc.roots[i].SkillCount = sc.scan(root.Path, root.Path, 0)
			name += "\n" + root.Path
		}
		found := &installed{roots: sc.roots}
		found.index, err = search.Update(ctx, s.Cache(), name, s.index(name), sc.Contents)
		return found, err
	})
}

type scanner struct {
	search.Contents
	roots   roots
	watch   *watch
	managed map[string]bool // the folders that the lock stands for
	seen    map[string]bool // the real folders that were looked through
	added   map[string]bool
}

func (sc *scanner) findRoots(s *state) {
	listed := filepath.SplitList(os.Getenv(rootsVariable))
	home, _ := os.UserHomeDir()
	for _, dir := range slices.DeleteFunc(slices.Clone(listed), func(dir string) bool { return dir == "" }) {
		if rest, ok := strings.CutPrefix(filepath.ToSlash(dir), "~/"); ok { // a client's settings pass through no shell
			dir = filepath.Join(home, rest)
		}
		sc.addRoot(rootsVariable, dir, realPath)
	}
	if len(listed) > 0 {
		return
	}
	inProject, ofUser := s.AgentFolders()
	for _, dir := range inProject {
		// A pull request can make it a symlink. With no project, the folder may well be the user's home.
		if !slices.Contains(ofUser, dir) {
			sc.addRoot("project", dir, func(dir string) (string, error) { return s.Inside(strings.TrimPrefix(dir, s.Root())) })
		}
	}
	for _, dir := range ofUser {
		sc.addRoot("user", dir, realPath)
	}
}

func realPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (sc *scanner) addRoot(scope, dir string, resolve func(string) (string, error)) {
	if exists := sc.watch.add(dir); !exists && scope != rootsVariable {
		return
	}
	if target, err := resolve(dir); err != nil {
		sc.Problems = append(sc.Problems, search.ProblemAt(dir, err))
	} else if !slices.ContainsFunc(sc.roots, func(r Root) bool { return r.Path == target }) {
		sc.roots = append(sc.roots, Root{Path: target, Scope: scope})
	}
}

// scan finds the skills at or below dir, whose real path is target, and returns how many.
func (sc *scanner) scan(dir, target string, depth int) (count int) {
	const maxDepth = 8
	if sc.managed[dir] || sc.managed[target] {
		return 1
	}
	sc.watch.addDetail(dir)
	entries, err := os.ReadDir(target)
	if err != nil {
		sc.Problems = append(sc.Problems, search.ProblemAt(dir, err))
		return 0
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return skill.Defines(e.Name()) && !e.IsDir() }) {
		sc.add(dir, entries)
		count++
	}
	// A stray SKILL.md in a root must not hide the skills beside it.
	if count > 0 && depth > 0 || sc.seen[target] || depth == maxDepth {
		return count
	}
	sc.seen[target] = true
	for _, entry := range entries {
		switch child := filepath.Join(dir, entry.Name()); {
		case entry.Name() == ".git" || entry.Name() == "node_modules" || skill.Defines(entry.Name()):
		case entry.IsDir():
			count += sc.scan(child, filepath.Join(target, entry.Name()), depth+1)
		case sc.managed[child]: // a link to a working copy
			count++
		case entry.Type() == fs.ModeSymlink:
			count += sc.follow(child, depth+1)
		}
	}
	return count
}

func (sc *scanner) follow(link string, depth int) int {
	if info, err := os.Stat(link); err == nil && !info.IsDir() {
		return 0
	}
	target, err := sc.roots.resolve(link)
	if err != nil {
		sc.Problems = append(sc.Problems, search.ProblemAt(link, err))
		return 0
	}
	return sc.scan(link, target, depth)
}

// add lists the skill in a folder once, though roots may hold each other.
func (sc *scanner) add(dir string, entries []fs.DirEntry) {
	if sc.added[dir] {
		return
	}
	sc.added[dir] = true
	stamp := dir
	for _, entry := range entries {
		name := entry.Name()
		if name == path.Dir(skill.CodexSettings) {
			name = skill.CodexSettings
		} else if !skill.Defines(name) {
			continue
		}
		stamp += "\n" + name + " " + sc.watch.addDetail(filepath.Join(dir, name)).String()
	}
	sc.Entries = append(sc.Entries, search.Entry{
		Location: search.Location{Origin: search.Installed, Path: dir}, Stamp: stamp,
		Read: func() (*search.Document, error) {
			_, d, _, err := sc.roots.open(dir)
			return d, err
		},
	})
}
