package registry

import (
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/gitfetch"
)

// Object is a git object as a snapshot came upon it.
type Object struct {
	Provider *Provider
	Commit   plumbing.Hash
	ID       plumbing.Hash
	// Path and Mode are a tree's or a blob's. The commit itself has neither.
	Path string
	Mode filemode.FileMode
}

// tracingView notes each object that is asked of it.
type tracingView struct {
	*gitView
	trace func(Object)
}

func (v tracingView) note(n node) { v.trace(Object{v.provider, v.commit, n.id, n.path, n.mode}) }

func (v tracingView) root() (node, error) {
	v.note(node{id: v.commit})
	return v.gitView.root()
}

func (v tracingView) list(dir node) ([]gitfetch.TreeEntry, error) {
	v.note(dir)
	return v.gitView.list(dir)
}

func (v tracingView) require(files []node, budget int64) error {
	for _, f := range files {
		v.note(f)
	}
	return v.gitView.require(files, budget)
}

func (v tracingView) size(f node) (int64, error) {
	v.note(f)
	return v.gitView.size(f)
}
