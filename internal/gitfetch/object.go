package gitfetch

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// errBadObject means that a commit or tree is not in git's format.
var errBadObject = errors.New("malformed git object")

// Commit is the part of a commit that leads to other objects.
type Commit struct {
	Tree    plumbing.Hash
	Parents []plumbing.Hash
}

// ParseCommit reads a commit object.
func ParseCommit(data []byte) (Commit, error) {
	var c Commit
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch {
		case key == "tree" && c.Tree.IsZero() && plumbing.IsHash(value):
			c.Tree = plumbing.NewHash(value)
		case c.Tree.IsZero():
			return c, errBadObject
		case key == "parent" && plumbing.IsHash(value):
			c.Parents = append(c.Parents, plumbing.NewHash(value))
		default:
			return c, nil
		}
	}
	return c, errBadObject
}

// TreeEntry is one name in a tree.
type TreeEntry struct {
	Name string
	Mode filemode.FileMode // Dir, Regular, Executable, Symlink or Submodule
	ID   plumbing.Hash
}

// sortKey is what git orders a tree by.
func (e TreeEntry) sortKey() string {
	if e.Mode == filemode.Dir {
		return e.Name + "/"
	}
	return e.Name
}

// IndexOf returns where a name is in a tree, or -1. Among thousands of folders in git's order, it does not look at each.
func IndexOf(entries []TreeEntry, name string) int {
	const many = 256
	if len(entries) > many {
		if i, found := slices.BinarySearchFunc(entries, name+"/", func(e TreeEntry, key string) int { return strings.Compare(e.sortKey(), key) }); found && entries[i].Name == name {
			return i
		}
	}
	return slices.IndexFunc(entries, func(e TreeEntry) bool { return e.Name == name })
}

// ParseTree reads a tree object. Finding a skill reads every tree of a commit, so this
// makes two allocations per tree where object.Tree makes several per entry.
func ParseTree(data []byte) ([]TreeEntry, error) {
	const idSize, typicalEntry = len(plumbing.ZeroHash), 36
	entries := make([]TreeEntry, 0, len(data)/typicalEntry+1)
	for rest := string(data); rest != ""; rest = rest[idSize:] {
		var digits, name string
		digits, rest, _ = strings.Cut(rest, " ")
		name, rest, _ = strings.Cut(rest, "\x00")
		mode, err := strconv.ParseUint(digits, 8, 32)
		if err != nil || len(rest) < idSize {
			return nil, errBadObject
		}
		entry := TreeEntry{Name: name, Mode: canonical(filemode.FileMode(mode))}
		copy(entry.ID[:], rest)
		entries = append(entries, entry)
	}
	return entries, nil
}

// canonical reduces a mode as git does; old repositories hold modes such as 100664.
func canonical(mode filemode.FileMode) filemode.FileMode {
	switch kind := mode & 0o170000; {
	case kind == filemode.Dir || kind == filemode.Symlink:
		return kind
	case kind != 0o100000:
		return filemode.Submodule
	case mode&0o100 != 0:
		return filemode.Executable
	default:
		return filemode.Regular
	}
}
