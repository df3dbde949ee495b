package gitfetch

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
)

// Change is a commit that writes one file. Objects has its parent, with the trees.
type Change struct {
	Objects *store.Objects
	Parent  plumbing.Hash
	Path    string
	Content []byte
	// Author is as git var GIT_AUTHOR_IDENT prints it.
	Author, Message string
}

// pack returns the commit, and a pack of the few objects that its parent lacks.
func (c Change) pack() (plumbing.Hash, []byte, error) {
	data, err := c.Objects.Read(plumbing.CommitObject, c.Parent)
	if err != nil {
		return plumbing.ZeroHash, nil, err
	}
	parent, err := ParseCommit(data)
	made := memory.NewStorage()
	tree, treeErr := c.write(made, parent.Tree, strings.Split(c.Path, "/"))
	commit := put(made, plumbing.CommitObject, fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s\n", tree, c.Parent, c.Author, c.Message))
	var pack bytes.Buffer
	_, packErr := packfile.NewEncoder(&pack, made, false).Encode(slices.Collect(maps.Keys(made.Objects)), 0)
	return commit, pack.Bytes(), errors.Join(err, treeErr, packErr)
}

func put(made *memory.Storage, kind plumbing.ObjectType, data []byte) plumbing.Hash {
	object := &plumbing.MemoryObject{}
	object.SetType(kind)
	_, _ = object.Write(data) // memory takes anything
	id, _ := made.SetEncodedObject(object)
	return id
}

// write returns a tree, which is zero if it is new, with the file at a path below it.
func (c Change) write(made *memory.Storage, tree plumbing.Hash, parts []string) (_ plumbing.Hash, err error) {
	var entries []TreeEntry
	if !tree.IsZero() {
		data, err := c.Objects.Read(plumbing.TreeObject, tree)
		if err == nil {
			entries, err = ParseTree(data)
		}
		if err != nil {
			return tree, err
		}
	}
	mode := filemode.Dir
	if len(parts) == 1 {
		mode = filemode.Regular
	}
	i := IndexOf(entries, parts[0])
	if i < 0 {
		i, entries = len(entries), append(entries, TreeEntry{Name: parts[0], Mode: mode})
	}
	switch entry := &entries[i]; {
	case mode == filemode.Regular && (entry.Mode == mode || entry.Mode == filemode.Executable):
		entry.ID = put(made, plumbing.BlobObject, c.Content)
	case entry.Mode == mode:
		entry.ID, err = c.write(made, entry.ID, parts[1:])
	default:
		err = fault.New(fault.WouldOverwrite, "%s cannot be written, since %s is a symlink or another kind of file", c.Path, entry.Name).WithHint("make this change in a clone")
	}
	slices.SortFunc(entries, func(a, b TreeEntry) int { return strings.Compare(a.sortKey(), b.sortKey()) })
	var data []byte
	for _, e := range entries {
		data = append(fmt.Appendf(data, "%o %s\x00", uint32(e.Mode), e.Name), e.ID[:]...)
	}
	return put(made, plumbing.TreeObject, data), err
}
