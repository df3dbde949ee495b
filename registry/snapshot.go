package registry

import (
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/text/unicode/norm"

	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/skill"
)

// Snapshot is a repository's content at one commit, or a folder's on disk.
type Snapshot struct {
	// Revision is the commit. It is zero for a folder.
	Revision plumbing.Hash

	view     view
	name     string // what messages call it
	rootName string // the name of its top folder

	surveys  memo[*survey]  // by the folder surveyed
	catalogs memo[*Catalog] // likewise
	offers   memo[*Offer]   // by the path of the manifest
	listings memo[[]file]   // by the skill's path
	packages memo[*Package] // likewise
	plugins  memo[[]*Plugin]
}

func newSnapshot(v view, name, rootName string, revision plumbing.Hash) *Snapshot {
	return &Snapshot{Revision: revision, view: v, name: name, rootName: rootName}
}

// memo keeps answers that were reached, so that asking again after a fetch repeats little.
type memo[T any] struct{ slots sync.Map }

type slot[T any] struct {
	sync.Mutex
	done  bool
	value T
	err   error
}

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	found, ok := m.slots.Load(key)
	if !ok {
		found, _ = m.slots.LoadOrStore(key, new(slot[T]))
	}
	s := found.(*slot[T])
	s.Lock()
	defer s.Unlock()
	if !s.done {
		s.value, s.err = compute()
		s.done = !Pending(s.err)
	}
	return s.value, s.err
}

// folderName returns the name of the folder at a path.
func (s *Snapshot) folderName(dir string) string {
	if dir == "." {
		return s.rootName
	}
	return path.Base(dir)
}

// Why a path leads nowhere.
var (
	errNoSuchPath = errors.New("does not exist")
	errEscapes    = errors.New("is outside the repository")
	errLinkLoop   = errors.New("is a loop of symlinks")
)

func leadsNowhere(err error) bool {
	return errors.Is(err, errNoSuchPath) || errors.Is(err, errEscapes) || errors.Is(err, errLinkLoop)
}

// resolve returns what a path from the root leads to, following symlinks as a kernel would.
func (s *Snapshot) resolve(name string) (node, error) {
	const mostLinks, longestTarget = 40, 4096
	root, err := s.view.root()
	if err != nil {
		return node{}, err
	}
	stack, links := []node{root}, 0
	for parts := strings.Split(name, "/"); len(parts) > 0; {
		part, here := parts[0], stack[len(stack)-1]
		parts = parts[1:]
		switch {
		case here.mode != filemode.Dir:
			return node{}, errNoSuchPath
		case part == "" || part == ".":
			continue
		case part == ".." && len(stack) == 1:
			return node{}, errEscapes
		case part == "..":
			stack = stack[:len(stack)-1]
			continue
		}
		entries, err := s.view.list(here)
		if err != nil {
			return node{}, err
		}
		i := gitfetch.IndexOf(entries, part)
		if i < 0 && strings.ContainsFunc(part, func(r rune) bool { return r > unicode.MaxASCII }) { // macOS spells accents another way
			i = slices.IndexFunc(entries, func(e gitfetch.TreeEntry) bool { return norm.NFC.String(e.Name) == norm.NFC.String(part) })
		}
		if i < 0 {
			return node{}, errNoSuchPath
		}
		next := here.child(entries[i])
		if next.mode != filemode.Symlink {
			stack = append(stack, next)
			continue
		}
		target, err := s.readStart(next, longestTarget+1)
		switch links++; {
		case err != nil:
			return node{}, err
		case links > mostLinks:
			return node{}, errLinkLoop
		case len(target) == 0 || len(target) > longestTarget:
			return node{}, errNoSuchPath
		case target[0] == '/':
			return node{}, errEscapes
		}
		parts = append(strings.Split(string(target), "/"), parts...)
	}
	return stack[len(stack)-1], nil
}

// follow returns what n points to if it is a symlink, and otherwise n.
func (s *Snapshot) follow(n node) (node, error) {
	if n.mode != filemode.Symlink {
		return n, nil
	}
	target, err := s.resolve(n.path)
	if !leadsNowhere(err) {
		return target, err
	}
	code := "dangling-symlink"
	if errors.Is(err, errEscapes) {
		code = "escaping-symlink"
	}
	return node{}, &skill.Problem{Code: code, File: n.path, Cause: "the target of this symlink " + err.Error()}
}

// readStart returns a file's content, up to a limit.
func (s *Snapshot) readStart(n node, limit int64) ([]byte, error) {
	size, err := s.view.size(n)
	if err != nil {
		return nil, err
	}
	r, err := s.view.open(n)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	data := make([]byte, min(size+1, limit)) // the spare byte reaches the end, where damage shows
	length, err := io.ReadFull(r, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return data[:length], err
}

// readManifest returns the content of a manifest, or of the file that it is a symlink to.
func (s *Snapshot) readManifest(n node) ([]byte, error) {
	target, err := s.follow(n)
	if err != nil {
		return nil, err
	}
	if !target.mode.IsFile() {
		return nil, &skill.Problem{Code: "invalid-manifest", File: n.path, Cause: "this is not a file"}
	}
	size, err := s.view.size(target)
	if err != nil {
		return nil, err
	}
	if err := skill.CheckSize(n.path, size); err != nil {
		return nil, err
	}
	return s.readStart(target, skill.MaxManifest+1)
}

// ReadFile returns the file at a path, which may be at most 4 MiB. It is nil if there is none.
func (s *Snapshot) ReadFile(name string) ([]byte, error) {
	n, err := s.resolve(name)
	if leadsNowhere(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := s.readManifest(n)
	return data, s.explain(err)
}

// explain turns a problem with a skill's files into the failure of a command that needs it.
func (s *Snapshot) explain(err error) error {
	problem, ok := errors.AsType[*skill.Problem](err)
	if !ok {
		return err
	}
	if s.Revision.IsZero() {
		return problem.Fault().WithHint("correct that file")
	}
	return problem.Fault().WithHint("that file is in %s at %s; its author can correct it, or --rev can pin an earlier commit", s.name, s.Revision.String()[:7])
}
