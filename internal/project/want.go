package project

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// want is a locked skill, and the content that its folders should have.
type want struct {
	key    string
	entry  lock.Entry
	claims lock.Claims
	content

	// A pinned skill comes from a provider. A path skill comes from a folder, already read.
	provider *registry.Provider
	folder   string
	local    *registry.Package
}

// wants returns the skills of the lock that answer the manifest, sorted by key.
func (p *Project) wants(ctx context.Context, m *lock.Manifest, l *lock.Lock) ([]*want, error) {
	var keys []string
	for _, key := range sortedKeys(l.Skills) {
		if _, asked := m.Skills[key]; asked && m.Mismatch(key, l.Skills[key]) == "" {
			keys = append(keys, key)
		}
	}
	return registry.Each(ctx, keys, func(key string) (*want, error) { return p.want(m, key, l.Skills[key]) })
}

func (p *Project) want(m *lock.Manifest, key string, entry lock.Entry) (*want, error) {
	w := &want{key: key, entry: entry}
	if !entry.IsPath() {
		w.claims, w.content, w.provider = entry.Claims, content{entry.Digest, entry.Executables}, p.provider(m, entry.Ref.Provider)
		return w, nil
	}
	offer, folder, err := p.pathSkill(m, key, entry.Path)
	if err != nil {
		return nil, err
	}
	if w.local, err = offer.Snapshot.Package(offer.Path); err != nil {
		return nil, err
	}
	files, err := w.local.Listing()
	w.folder, w.claims, w.content = folder, lock.ClaimsOf(w.local.Skill, files), content{files.Digest(), files.Executables()}
	return w, err
}

// pathSkill reads a skill of the project's own, and returns its real folder too.
func (p *Project) pathSkill(m *lock.Manifest, key, path string) (*registry.Offer, string, error) {
	folder, err := realPath(m.PathOf(lock.Request{Path: path}))
	if err != nil {
		return nil, "", err
	}
	at := []string{"skills", key}
	if !p.options.Global && (filepath.IsAbs(path) || !p.holds(folder)) {
		return nil, "", m.ErrorAt(at, "the path of %s must be relative, and stay inside this repository", key).
			WithHint("copy the skill into the project, or add it from a git repository")
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		missing := m.ErrorAt(at, "%s has the path %s, which is not a folder", key, path)
		missing.Code = fault.NotFound
		return nil, "", missing.WithHint("correct the path, or run skillmoor remove %s", key)
	}
	snapshot, within, err := p.readFolder(folder)
	if err != nil {
		return nil, "", err
	}
	offer, err := snapshot.Find(lock.PathRef("", within), within)
	return offer, folder, err
}

// readFolder returns a real folder's content, and its path in the repository around it.
func (p *Project) readFolder(dir string) (*registry.Snapshot, string, error) {
	if !p.options.Global && p.holds(dir) {
		return registry.Folder(p.repo, dir)
	}
	return registry.Folder(cmp.Or(nearest(dir, ".git"), dir), dir)
}

// source returns the skill's files, which are not yet checked against its digest.
func (w *want) source() (*registry.Package, error) {
	if w.local != nil {
		return w.local, nil
	}
	pkg, err := w.provider.Snapshot(plumbing.NewHash(w.entry.Revision)).Package(w.entry.Path)
	switch {
	case fault.Is(err, fault.NotFound):
		return nil, w.tampered("revision %s has no folder %s", w.entry.Revision, w.entry.Path)
	case err == nil && pkg.Tree.String() != w.entry.Tree:
		return nil, w.tampered("%s at revision %s is tree %s, not %s", w.entry.Path, w.entry.Revision, pkg.Tree, w.entry.Tree)
	}
	return pkg, err
}

// write creates each of dirs with the skill's files, and fails unless they are what the lock says.
func (w *want) write(dirs ...string) (*registry.Package, store.Listing, error) {
	pkg, err := w.source()
	if err != nil {
		return nil, nil, err
	}
	files, err := pkg.Write(dirs...)
	switch {
	case err != nil:
		return nil, nil, err
	case files.Digest() != w.Digest && w.local != nil:
		return nil, nil, fault.New(fault.IOFailed, "%s changed while it was being copied", w.entry.Path).WithHint("run the command again")
	case files.Digest() != w.Digest:
		return nil, nil, w.tampered("its files hash to %s, not %s", files.Digest(), w.Digest)
	}
	return pkg, files, w.checkClaims(lock.ClaimsOf(pkg.Skill, files))
}

func (w *want) checkClaims(truth lock.Claims) error {
	if differences := w.claims.Differences(truth); len(differences) > 0 {
		return fault.New(fault.LockOutdated, "the lock's claims about %s are not true of its files", w.key).
			At(lock.LockFile, 0).WithDetails(differences...).WithHint("%s", w.repinHint())
	}
	return nil
}

func (w *want) tampered(format string, args ...any) error {
	return fault.New(fault.DigestMismatch, w.key+" is not what the lock says: "+format, args...).WithHint("%s", w.repinHint())
}

func (w *want) repinHint() string {
	return "find out who changed that entry (git log -p " + lock.LockFile + "); to pin " + text.Arg(w.key) + " afresh, delete the entry and run skillmoor lock"
}
