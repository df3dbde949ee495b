package registry

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// The limits of one skill.
const (
	maxSkillBytes = 256 << 20
	maxSkillFiles = 20_000
	maxSkillDepth = 64
)

func errTooBig(what string) error {
	return fault.New(fault.LimitExceeded, "%s is larger than the limit of 256 MiB for one skill", what)
}

// file is a file of a skill: its name as installed, and where its bytes are.
type file struct {
	name string
	node
}

// content returns the files of the skill in dir, once they can all be opened.
func (s *Snapshot) content(dir node) ([]file, error) {
	files, err := s.files(dir)
	if err != nil && !Pending(err) {
		return nil, err
	}
	// While symlinks are still to be fetched, the files known so far come with them.
	nodes := make([]node, len(files))
	for i, f := range files {
		nodes[i] = f.node
	}
	const indexing = 256 * maxSkillFiles // what a fetch adds to its count for each object
	if absent := s.view.require(nodes, maxSkillBytes+indexing); absent != nil {
		return nil, errors.Join(absent, err)
	}
	return files, err
}

// files lists what the skill in dir installs, with each symlink replaced by what it points
// to. It refuses whatever could not be installed the same way on every machine.
func (s *Snapshot) files(dir node) ([]file, error) {
	return s.listings.get(dir.path, func() ([]file, error) {
		l := lister{snapshot: s, top: dir.path}
		if err := l.walk(dir, "", []string{dir.path}); err != nil {
			return nil, err
		}
		slices.SortFunc(l.files, func(a, b file) int { return strings.Compare(a.name, b.name) })
		return l.files, errors.Join(l.waiting...)
	})
}

type lister struct {
	snapshot *Snapshot
	top      string
	files    []file
	folders  int
	waiting  []error
}

// walk lists dir, which is installed as prefix. ancestors are the folders being listed.
func (l *lister) walk(dir node, prefix string, ancestors []string) error {
	entries, err := l.snapshot.view.list(dir)
	if err != nil {
		return err
	}
	if err := checkNames(dir, entries); err != nil {
		return err
	}
	for _, entry := range entries {
		name := prefix + entry.Name
		target, err := l.snapshot.follow(dir.child(entry))
		switch {
		case Pending(err):
			l.waiting = append(l.waiting, err)
		case err != nil:
			return err
		case target.mode == filemode.Submodule:
			return refuse(dir.child(entry), "submodule", "this is a git submodule, whose files are not in the repository")
		case target.mode == filemode.Dir:
			if err := l.enter(dir.child(entry), target, name, ancestors); err != nil {
				return err
			}
		case skill.IsMarkdown(name):
			l.files = append(l.files, file{skill.Markdown, target})
		case !store.Litter(entry.Name):
			l.files = append(l.files, file{name, target})
		}
		if len(l.files) > maxSkillFiles {
			return l.tooMuch("more than the limit of 20,000 files")
		}
	}
	return nil
}

func (l *lister) enter(entry, target node, name string, ancestors []string) error {
	switch l.folders++; {
	case slices.Contains(ancestors, target.path):
		return refuse(entry, "symlink-loop", "through a symlink, this folder holds itself")
	case len(ancestors) > maxSkillDepth:
		return l.tooMuch("folders nested deeper than the limit of 64 levels")
	case l.folders > maxSkillFiles*maxSkillDepth/8:
		return l.tooMuch("more folders than the limit of 20,000 files can fill")
	}
	return l.walk(target, name+"/", append(ancestors, target.path))
}

func (l *lister) tooMuch(what string) error {
	return fault.New(fault.LimitExceeded, "the skill at %s in %s has %s", l.top, l.snapshot.name, what)
}

func refuse(n node, code, format string, args ...any) error {
	return &skill.Problem{Code: code, File: n.path, Cause: fmt.Sprintf(format, args...)}
}

func checkNames(dir node, entries []gitfetch.TreeEntry) error {
	seen := make(map[string]string, len(entries))
	for _, entry := range entries {
		if why := unsafeName(entry.Name); why != "" {
			return refuse(dir.child(entry), "unsafe-path", "this name cannot be installed: %s", why)
		}
		key := lock.FolderKey(entry.Name)
		if other, taken := seen[key]; taken {
			return refuse(dir.child(entry), "colliding-paths", "this and %s differ only in case or Unicode form, so they are one file on macOS and Windows", path.Join(dir.path, other))
		}
		seen[key] = entry.Name
	}
	return nil
}

// isGitDir reports whether some disk takes the name for .git: NTFS drops trailing dots and
// spaces, and has short names and streams; HFS+ ignores invisible characters.
func isGitDir(name string) bool {
	name, _, _ = strings.Cut(name, ":")
	name = strings.TrimRight(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name), ". ")
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}

// unsafeName says why one part of a path is refused, or is empty.
func unsafeName(name string) string {
	switch {
	case !utf8.ValidString(name):
		return "it is not valid UTF-8"
	case strings.ContainsFunc(name, unicode.IsControl):
		return "it holds a control character"
	case strings.ContainsAny(name, `/\`):
		return "it holds a slash or a backslash"
	case name == "." || !filepath.IsLocal(name):
		return "it leads out of its folder"
	case len(name) > 255:
		return "it is longer than 255 bytes"
	case isGitDir(name):
		return "git would take it for a repository"
	}
	return ""
}
