package registry

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/gitignore"
	"github.com/skillmoor/skillmoor/internal/store"
)

// Folder returns the content of a folder as it is on disk, less .git and what git ignores,
// and the folder's path in it. root is the repository around the folder: its ignore rules
// apply, and no symlink may leave it. The folder itself is read even if it is ignored.
func Folder(root, dir string) (*Snapshot, string, error) {
	within, err := filepath.Rel(root, dir)
	within = filepath.ToSlash(within)
	rules := gitignore.For(root)
	v := &diskView{dir: root, ignored: func(name string, isDir bool) bool { return rules.Ignored(name, isDir, within) }}
	return newSnapshot(v, dir, filepath.Base(root), plumbing.ZeroHash), within, err
}

// Copy returns the skill in a folder that skillmoor installed, less the paths that are
// ignored. dir is where the skill is in its provider. Nothing outside the folder is read.
func Copy(folder, dir string, ignored func(name string) bool) (*Offer, *Package, error) {
	v := &diskView{dir: folder, ignored: func(name string, _ bool) bool { return ignored(name) }}
	pkg, err := newSnapshot(v, folder, filepath.Base(folder), plumbing.ZeroHash).Package(".")
	if err != nil {
		return nil, nil, err
	}
	offer, err := pkg.Offer(dir)
	return offer, pkg, err
}

// diskView is a folder on disk.
type diskView struct {
	dir      string
	ignored  func(name string, isDir bool) bool
	listings sync.Map // path to []gitfetch.TreeEntry
}

func (v *diskView) root() (node, error) { return node{path: ".", mode: filemode.Dir}, nil }

func (v *diskView) list(dir node) ([]gitfetch.TreeEntry, error) {
	if entries, ok := v.listings.Load(dir.path); ok {
		return entries.([]gitfetch.TreeEntry), nil
	}
	found, err := os.ReadDir(filepath.Join(v.dir, dir.path))
	if err != nil {
		return nil, err
	}
	var entries []gitfetch.TreeEntry
	for _, file := range found {
		name := path.Join(dir.path, file.Name())
		if file.Name() == ".git" || v.ignored(name, file.IsDir()) {
			continue
		}
		mode, err := gitMode(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if mode != filemode.Empty {
			entries = append(entries, gitfetch.TreeEntry{Name: file.Name(), Mode: mode})
		}
	}
	v.listings.Store(dir.path, entries)
	return entries, nil
}

// gitMode is the mode that git would record, or Empty for a pipe, socket or device.
func gitMode(file fs.DirEntry) (filemode.FileMode, error) {
	switch {
	case file.IsDir():
		return filemode.Dir, nil
	case file.Type() == fs.ModeSymlink:
		return filemode.Symlink, nil
	case !file.Type().IsRegular():
		return filemode.Empty, nil
	}
	info, err := file.Info()
	switch {
	case err != nil:
		return filemode.Empty, err
	case store.IsExecutable(info.Mode()):
		return filemode.Executable, nil
	}
	return filemode.Regular, nil
}

func (v *diskView) require([]node, int64) error { return nil }

func (v *diskView) size(file node) (int64, error) {
	info, err := os.Lstat(filepath.Join(v.dir, file.path))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (v *diskView) open(file node) (io.ReadCloser, error) {
	name := filepath.Join(v.dir, file.path)
	if file.mode != filemode.Symlink {
		return os.Open(name)
	}
	target, err := os.Readlink(name)
	if filepath.IsAbs(target) { // on disk, an absolute link may well stay inside
		if relative, err := filepath.Rel(filepath.Dir(name), target); err == nil {
			target = relative
		}
	}
	return io.NopCloser(strings.NewReader(filepath.ToSlash(target))), err
}

func (v *diskView) identify(file node) (string, error) {
	r, err := v.open(file)
	if err != nil {
		return "", err
	}
	sum, err := store.HashCopy(r)
	return string(sum[:]), errors.Join(err, r.Close())
}
