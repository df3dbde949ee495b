package registry

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"

	"github.com/skillmoor/skillmoor/internal/text"
)

// Package is a skill's files, ready to be written.
type Package struct {
	// Skill is what those files say.
	Skill *skill.Skill
	// Tree is the git tree of its folder. It is zero for a folder on disk.
	Tree plumbing.Hash

	snapshot *Snapshot
	dir      string
	files    []file
	sizes    []int64
	hashed   atomic.Pointer[store.Listing]
}

// Package returns the skill whose folder is at a path.
func (s *Snapshot) Package(dir string) (*Package, error) {
	return s.packages.get(dir, func() (*Package, error) {
		p, err := s.readPackage(dir)
		if leadsNowhere(err) {
			return nil, fault.New(fault.NotFound, "%s has no folder %s", s.name, dir)
		}
		return p, s.explain(err)
	})
}

func (s *Snapshot) readPackage(dir string) (*Package, error) {
	found, err := s.placeAt(dir)
	if err != nil {
		return nil, err
	}
	p := &Package{Tree: found.dir.id, snapshot: s, dir: found.dir.path}
	if p.files, err = s.content(found.dir); err != nil {
		return nil, err
	}
	var total int64
	for _, f := range p.files {
		size, err := s.view.size(f.node)
		if err != nil {
			return nil, err
		}
		if p.sizes, total = append(p.sizes, size), total+size; total > maxSkillBytes {
			return nil, errTooBig("the skill at " + dir + " in " + s.name)
		}
	}
	offer, err := s.read(found)
	if err != nil {
		return nil, err
	}
	p.Skill = offer.Skill
	return p, nil
}

// Listing returns the files with their hashes.
func (p *Package) Listing() (store.Listing, error) { return p.Write() }

// Write creates each of dirs afresh with the skill's files, and returns the listing of
// what it wrote. Whoever gave it a digest to meet must check that listing.
func (p *Package) Write(dirs ...string) (store.Listing, error) {
	known := p.hashed.Load()
	if known != nil && len(dirs) == 0 {
		return *known, nil
	}
	for _, dir := range dirs {
		if err := p.makeFolders(dir); err != nil {
			return nil, err
		}
	}
	listing, errs := make(store.Listing, len(p.files)), make([]error, len(p.files))
	inParallel(len(p.files), func(i int) {
		f := p.files[i]
		errs[i] = p.transfer(f, p.sizes[i], dirs, func(content io.Reader, copies []io.Writer) (err error) {
			if known != nil && !f.id.IsZero() { // a git object cannot have changed since it was hashed
				listing[i] = (*known)[i]
				return store.Copy(content, copies...)
			}
			listing[i] = store.File{Path: f.name, Executable: f.mode == filemode.Executable}
			listing[i].Sum, listing[i].Marks, err = store.Examine(content, copies...)
			return err
		})
	})
	if err := onlyPending(errs...); err != nil {
		return nil, err
	}
	for _, err := range errs {
		if err != nil {
			return nil, p.snapshot.explain(err)
		}
	}
	p.hashed.Store(&listing)
	return listing, nil
}

func (p *Package) makeFolders(dir string) error {
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrExist) { // from a try that met damage in the cache
		err = errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o777))
	}
	made := map[string]bool{".": true}
	var ensure func(string)
	ensure = func(sub string) {
		if !made[sub] {
			ensure(path.Dir(sub))
			if made[sub] = true; err == nil {
				err = os.Mkdir(filepath.Join(dir, sub), 0o777)
			}
		}
	}
	for _, f := range p.files {
		ensure(path.Dir(f.name))
	}
	return err
}

// transfer opens a file, creates it in each of dirs, and has move pass the content on.
func (p *Package) transfer(f file, size int64, dirs []string, move func(io.Reader, []io.Writer) error) (err error) {
	content, err := p.open(f, size)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	mode := fs.FileMode(0o644)
	if f.mode == filemode.Executable {
		mode = 0o755
	}
	var copies []io.Writer
	for _, dir := range dirs {
		out, openErr := store.OpenFile(filepath.Join(dir, f.name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, out.Close()) }()
		copies = append(copies, out)
	}
	return move(content, copies)
}

var lfsPointer = text.Pattern(`\Aversion https://(git-lfs|hawser)\.github\.com/spec/v1\r?\n(.*\n)*oid sha256:`)

// open returns a file's content, unless that is only a Git LFS pointer to it: in a folder
// that was checked out without git-lfs, or of a kind that needs one of its extensions.
func (p *Package) open(f file, size int64) (io.ReadCloser, error) {
	const longestPointer = 1024
	if size >= longestPointer {
		return p.snapshot.view.open(f.node)
	}
	data, err := p.snapshot.readStart(f.node, longestPointer)
	if err == nil && bytes.HasPrefix(data, []byte("version ")) && lfsPointer().Match(data) {
		return nil, fault.New(fault.FetchFailed, "this file is stored in Git LFS, and skillmoor cannot follow its pointer").At(f.path, 0).
			WithHint("run git lfs pull in a checkout of %s, and add the skill's folder from inside this project", p.snapshot.name)
	}
	return io.NopCloser(bytes.NewReader(data)), err
}

// Borrowed returns the paths, from the repository's root, of the files that symlinks bring in.
func (p *Package) Borrowed() []string {
	var paths []string
	for _, f := range p.files {
		if f.path != path.Join(p.dir, f.name) {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// Size returns the length of one of the files, and whether the skill has it.
func (p *Package) Size(name string) (int64, bool) {
	if i, found := p.find(name); found {
		return p.sizes[i], true
	}
	return 0, false
}

func (p *Package) find(name string) (int, bool) {
	return slices.BinarySearchFunc(p.files, name, func(f file, name string) int { return strings.Compare(f.name, name) })
}

// Read returns one of the files, or nil if it is larger than a manifest may be.
func (p *Package) Read(name string) ([]byte, error) { return p.ReadUpTo(name, skill.MaxManifest) }

// ReadUpTo returns one of the files, or nil if it is larger than the limit.
func (p *Package) ReadUpTo(name string, limit int64) ([]byte, error) {
	i, found := p.find(name)
	if !found || p.sizes[i] > limit {
		return nil, nil
	}
	return p.snapshot.readStart(p.files[i].node, limit+1)
}

// Offer returns the skill as its own files describe it, with nothing read outside them.
// dir is where it is in its provider.
func (p *Package) Offer(dir string) (*Offer, error) {
	offer := &Offer{Skill: p.Skill, Snapshot: p.snapshot, Path: dir, ManifestPath: path.Join(dir, p.Skill.Manifest)}
	for _, f := range p.files {
		if !skill.MayBeCanarchy(path.Base(f.name)) {
			continue
		}
		data, err := p.Read(f.name)
		if err != nil {
			return nil, err
		}
		if c, broken := skill.ReadCanarchy(path.Base(f.name), data); c != nil && broken == nil && path.Dir(c.Entry) == dir {
			offer.Skill, offer.ManifestPath = c.Describe(*p.Skill, path.Base(dir)), path.Join(dir, f.name)
		}
	}
	return offer, nil
}
