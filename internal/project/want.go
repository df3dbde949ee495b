package project

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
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
	manifest *lock.Manifest
	lock     *lock.Lock

	// A pinned skill comes from a provider. A path skill comes from a folder, already read.
	provider *registry.Provider
	folders  []string // the real paths that it is read from
	local    *registry.Package
	// gate, if set, must pass its files whenever they are read for writing.
	gate func(*registry.Package, store.Listing) error
	// broken is why a path skill cannot be read. It stops only commands about that skill.
	broken error
}

// wants returns the skills of the lock that answer the manifest, sorted by key.
func (p *Project) wants(ctx context.Context, m *lock.Manifest, l *lock.Lock) ([]*want, error) {
	keys, _ := l.Compare(m)
	return registry.Each(ctx, keys, func(key string) (*want, error) {
		w, err := p.want(m, l, key)
		if fault.Is(err, fault.NotFound, fault.ManifestInvalid) {
			return &want{key: key, entry: l.Skills[key], broken: err}, nil
		}
		return w, err
	})
}

func (p *Project) want(m *lock.Manifest, l *lock.Lock, key string) (*want, error) {
	entry := l.Skills[key]
	w := &want{key: key, entry: entry, manifest: m, lock: l}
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
	w.folders = []string{folder}
	for _, borrowed := range w.local.Borrowed() {
		if relative, err := filepath.Rel(offer.Path, borrowed); err == nil {
			w.folders = append(w.folders, filepath.Join(folder, relative))
		}
	}
	w.claims, w.content = lock.ClaimsOf(w.local.Skill, files), content{files.Digest(), files.Executables()}
	return w, err
}

// pathSkill reads a skill of the project's own, and returns its real folder too.
func (p *Project) pathSkill(m *lock.Manifest, key, dir string) (*registry.Offer, string, error) {
	folder, err := realPath(m.PathOf(lock.Request{Path: dir}))
	if err != nil {
		return nil, "", err
	}
	at := []string{"skills", key}
	if !p.options.Global && (filepath.IsAbs(dir) || !p.holds(folder)) {
		return nil, "", m.ErrorAt(at, "the path of %s must be relative, and stay inside this repository", key).
			WithHint("copy the skill into the project, or add it from a git repository")
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		missing := m.ErrorAt(at, "%s has the path %s, which is not a folder", key, dir)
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
	if w.local == nil && !w.namedLike(pkg.Skill) {
		if err := w.checkRef(); err != nil {
			return nil, nil, err
		}
	}
	if err = w.checkClaims(pkg.Skill, files); err == nil && w.gate != nil {
		err = w.gate(pkg, files)
	}
	return pkg, files, err
}

// namedLike reports whether the ref plainly names the skill that the lock leads to.
func (w *want) namedLike(s *skill.Skill) bool {
	name := skill.LegalName(w.entry.Ref.Skill)
	return w.entry.Ref.IsPath() || name == s.Name || name == skill.NameOfFolder(w.entry.Path)
}

// checkRef makes sure that the ref finds this content: the right bytes of another of the
// provider's skills would pass every other check.
func (w *want) checkRef() error {
	snapshot := w.provider.Snapshot(plumbing.NewHash(w.entry.Revision))
	offer, err := snapshot.Find(w.entry.Ref, ".")
	if fault.Is(err, fault.NotFound) { // it may be from before a rename
		offer, err = registry.Track{Provider: w.provider, Ref: w.entry.Ref, Followed: w.followed()}.Locate(snapshot)
	}
	if err == nil && offer.Path != w.entry.Path { // it may be an identical copy
		var files store.Listing
		if files, err = offer.Listing(); err == nil && files.Digest() != w.Digest {
			err = fault.New(fault.NotFound, "another skill")
		}
	}
	if fault.Is(err, fault.NotFound, fault.Ambiguous) {
		return w.tampered("%s is not at %s in revision %s", w.entry.Ref, w.entry.Path, w.entry.Revision)
	}
	return err
}

func (w *want) readable() bool { return w.broken == nil }

func (w *want) followed() string { return w.manifest.Providers[w.entry.Ref.Provider].Branch }

// readsFrom reports whether a path skill's source overlaps a folder.
func (w *want) readsFrom(dir string) bool {
	return slices.ContainsFunc(w.folders, func(folder string) bool { return overlap(folder, dir) })
}

func (w *want) checkClaims(s *skill.Skill, files store.Listing) error {
	differences := w.claims.Differences(lock.ClaimsOf(s, files))
	if w.lock != nil {
		differences = append(differences, checkDependencies(w.manifest, w.lock, w.entry, s.Dependencies)...)
	}
	if len(differences) > 0 {
		return fault.New(fault.LockOutdated, "the lock's claims about %s are not true of its files", w.key).
			At(lock.LockFile, 0).WithDetails(differences...).WithHint("%s", w.repinHint())
	}
	return nil
}

func (w *want) tampered(format string, args ...any) error {
	return fault.New(fault.DigestMismatch, w.key+" is not what the lock says: "+format, args...).WithHint("%s", w.repinHint())
}

func (w *want) repinHint() string {
	if w.entry.IsPath() {
		return "run skillmoor lock, and commit " + lock.LockFile
	}
	return "find out who changed that entry (git log -p " + lock.LockFile + "); to pin " + text.Arg(w.key) + " afresh, delete the entry and run skillmoor lock"
}

// check makes sure that what the lock says of the skill is true of its files: those in a
// folder that has its digest, or else those in the cache.
func (w *want) check(steps []*step) error {
	i := slices.IndexFunc(steps, func(s *step) bool { return s.state == Installed && s.found != nil })
	if i < 0 || w.local != nil {
		_, _, err := w.write()
		return err
	}
	files := steps[i].found
	if !store.HasExecutableBit {
		files = files.WithExecutables(w.Executables)
	}
	found, err := readInstalled(steps[i].dir)
	if err != nil {
		return fault.New(fault.LockOutdated, "the lock's claims about %s cannot be checked: %v", w.key, err).WithHint("%s", w.repinHint())
	}
	return w.checkClaims(found, files)
}

func readInstalled(dir string) (*skill.Skill, error) {
	manifests := map[string][]byte{}
	for _, name := range skill.ManifestNames {
		// A path skill's source may be a symlink to anything.
		info, err := os.Stat(filepath.Join(dir, name))
		if absent(err) || err == nil && !info.Mode().IsRegular() {
			continue
		} else if err == nil {
			err = skill.CheckSize(name, info.Size())
		}
		if err == nil {
			manifests[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		if err != nil {
			return nil, err
		}
	}
	return skill.Read(filepath.Base(dir), manifests)
}

func (w *want) track() registry.Track {
	return registry.Track{Provider: w.provider, Ref: w.entry.Ref, Followed: w.followed(), Locked: new(w.entry)}
}
