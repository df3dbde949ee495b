package registry

import (
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// This file is for looking through many commits for one state of a folder.

// Log returns the commits that lead to tips, the nearest first.
func (p *Provider) Log(tips []plumbing.Hash) (commits []plumbing.Hash, err error) {
	err = p.walkHistory(historyQuery{tips: tips}, func(id plumbing.Hash) bool {
		commits = append(commits, id)
		return false
	})
	return commits, err
}

// TreesAt returns the git tree of each of some folders that a commit has. It keeps nothing
// in memory, so it can be asked of thousands of commits.
func (p *Provider) TreesAt(commit plumbing.Hash, dirs []string) (map[string]plumbing.Hash, error) {
	v := &gitView{provider: p, commit: commit}
	root, err := v.root()
	if err != nil {
		return nil, err
	}
	leads := map[string]bool{} // to one of the folders
	for _, dir := range dirs {
		for dir != "." && !leads[path.Dir(dir)] {
			dir = path.Dir(dir)
			leads[dir] = true
		}
	}
	trees := map[string]plumbing.Hash{".": root.id}
	wanted := groupBy(dirs, func(dir string) string { return dir })
	for queue := []node{root}; len(queue) > 0 && leads["."]; queue = queue[1:] {
		entries, err := v.readTree(queue[0])
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			child := queue[0].child(entry)
			if entry.Mode == filemode.Dir && wanted[child.path] != nil {
				trees[child.path] = entry.ID
			}
			if entry.Mode == filemode.Dir && leads[child.path] && child.path != "." {
				queue = append(queue, child)
			}
		}
	}
	return trees, nil
}

// Blob is a regular file, as git stores it.
type Blob struct {
	Path string // from its skill's folder
	ID   plumbing.Hash
}

// Blobs returns the regular files in a tree of a commit, and whether it has any symlink.
func (p *Provider) Blobs(commit, tree plumbing.Hash) (blobs []Blob, links bool, err error) {
	v := &gitView{provider: p, commit: commit}
	for queue := []node{{".", filemode.Dir, tree}}; len(queue) > 0; queue = queue[1:] {
		entries, err := v.readTree(queue[0])
		if err != nil {
			return nil, false, err
		}
		if len(blobs)+len(queue) > maxSkillFiles || strings.Count(queue[0].path, "/") > maxSkillDepth {
			return nil, false, errTooBig("a folder of " + p.Name)
		}
		for _, entry := range entries {
			switch child := queue[0].child(entry); entry.Mode {
			case filemode.Dir:
				queue = append(queue, child)
			case filemode.Regular, filemode.Executable:
				blobs = append(blobs, Blob{child.path, entry.ID})
			default:
				links = true
			}
		}
	}
	return blobs, links, nil
}

// ReadBlobs returns the content of some blobs of a commit. An LFS pointer stays one.
func (p *Provider) ReadBlobs(commit plumbing.Hash, blobs []Blob) (contents [][]byte, err error) {
	files := make([]node, len(blobs))
	for i, blob := range blobs {
		files[i] = node{blob.Path, filemode.Regular, blob.ID}
	}
	if err := (&gitView{provider: p, commit: commit}).requireBlobs(files, maxSkillBytes); err != nil {
		return nil, err
	}
	for _, blob := range blobs {
		data, err := p.readObject(plumbing.BlobObject, blob.ID)
		if contents = append(contents, data); err != nil {
			return nil, err
		}
	}
	return contents, nil
}
