package registry

import (
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/store"
)

// node is a file, folder or symlink in a repository.
type node struct {
	path string // from the root, which is "."; it leads through no symlink
	mode filemode.FileMode
	id   plumbing.Hash // zero on disk
}

func (n node) child(entry gitfetch.TreeEntry) node {
	if n.path == "." {
		return node{entry.Name, entry.Mode, entry.ID}
	}
	return node{n.path + "/" + entry.Name, entry.Mode, entry.ID}
}

// view is the content of a repository: a commit, or a folder on disk.
type view interface {
	root() (node, error)
	list(dir node) ([]gitfetch.TreeEntry, error)
	// require makes sure that files can be opened. They may come to budget bytes together.
	require(files []node, budget int64) error
	size(file node) (int64, error)
	// open returns a file's content, or a symlink's target.
	open(file node) (io.ReadCloser, error)
	// identify returns a value that is equal for files with equal content.
	identify(file node) (string, error)
}

// gitView is a commit in the cache.
type gitView struct {
	provider *Provider
	commit   plumbing.Hash
}

func (v *gitView) root() (node, error) {
	asked := v.provider.wasAsked(v.commit)
	commit, err := v.provider.commit(v.commit)
	return node{".", filemode.Dir, commit.Tree}, v.orFetch(err, asked)
}

// orFetch turns the absence of the commit, or of one of its trees, into a fetch.
// asked must be from before the cache was read: another goroutine's fetch may end in between.
func (v *gitView) orFetch(err error, asked bool) error {
	p := v.provider
	switch {
	case !errors.Is(err, store.ErrAbsent):
		return err
	case asked:
		return fault.New(fault.FetchFailed, "%s does not have commit %s", p.Source.URL, v.commit).
			WithHint("its history may have been rewritten: restore the commit there, or move the pin with skillmoor update")
	}
	return p.await(&missing{commits: []plumbing.Hash{v.commit}}, "commit "+v.commit.String())
}

func (v *gitView) list(dir node) ([]gitfetch.TreeEntry, error) {
	if entries, ok := v.provider.trees.Load(dir.id); ok {
		return entries.([]gitfetch.TreeEntry), nil
	}
	entries, err := v.readTree(dir)
	if len(entries) > 4 { // a small tree is quicker to read again than to keep
		v.provider.trees.Store(dir.id, entries)
	}
	return entries, err
}

func (v *gitView) readTree(dir node) ([]gitfetch.TreeEntry, error) {
	asked := v.provider.wasAsked(v.commit)
	data, err := v.provider.readObject(plumbing.TreeObject, dir.id)
	if err != nil {
		return nil, v.orFetch(err, asked)
	}
	entries, err := gitfetch.ParseTree(data)
	if err != nil {
		return nil, fault.New(fault.FetchFailed, "the git tree of %s in %s is malformed", dir.path, v.provider.Name)
	}
	return entries, nil
}

func (v *gitView) require(files []node, budget int64) error {
	if err := v.requireBlobs(files, budget); err != nil {
		return err
	}
	return v.requireLarge(files, budget)
}

func (v *gitView) requireBlobs(files []node, budget int64) error {
	p := v.provider
	var absent []plumbing.Hash
	for _, file := range files {
		if _, cached := p.objects.SizeOf(plumbing.BlobObject, file.id); cached {
			continue
		}
		// Look again: another goroutine's fetch may have ended in between.
		if p.wasAsked(file.id) {
			if _, cached := p.objects.SizeOf(plumbing.BlobObject, file.id); !cached {
				return fault.New(fault.FetchFailed, "%s did not send %s", p.Source.URL, file.path).
					WithHint("the repository is incomplete: check it with git fsck")
			}
		}
		absent = append(absent, file.id)
	}
	if len(absent) == 0 {
		return nil
	}
	return p.await(&missing{blobs: absent, blobsOf: []plumbing.Hash{v.commit}, budget: budget}, "files at commit "+v.commit.String())
}

func (v *gitView) size(file node) (int64, error) {
	if size, cached := v.provider.objects.SizeOf(plumbing.BlobObject, file.id); cached {
		large, err := v.large(file, size)
		if large != nil {
			size = large.Size
		}
		return size, err
	}
	if err := v.require([]node{file}, gitfetch.MaxUnpacked); err != nil {
		return 0, err
	}
	return v.size(file)
}

func (v *gitView) open(file node) (io.ReadCloser, error) {
	r, size, err := v.provider.objects.Open(plumbing.BlobObject, file.id)
	if err != nil {
		if err := v.require([]node{file}, gitfetch.MaxUnpacked); err != nil {
			return nil, err
		}
		return v.open(file)
	}
	if large, err := v.large(file, size); err != nil {
		return nil, err
	} else if large != nil {
		return v.openLarge(file, *large)
	}
	return io.NopCloser(repairingReader{r, v.provider}), nil
}

func (v *gitView) identify(file node) (string, error) { return string(file.id[:]), nil }

type repairingReader struct {
	r        io.Reader
	provider *Provider
}

func (r repairingReader) Read(b []byte) (int, error) {
	n, err := r.r.Read(b)
	return n, r.provider.repairing(err)
}
