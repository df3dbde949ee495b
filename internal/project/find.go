package project

import (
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

// found is a skill that a name or ref led to, checked against the lock if it is in it.
type found struct {
	*want
	locked bool
	offer  *registry.Offer
	pkg    *registry.Package
	files  store.Listing
}

func (p *Project) find(ctx context.Context, name string) (*found, error) {
	if err := p.open(ctx, access{optional: true, network: registry.Lazy}); err != nil {
		return nil, err
	}
	if key, ok := p.keyOf(name); ok && p.answers(key, name) {
		return registry.Do(ctx, func() (*found, error) { return p.findLocked(p.manifest, p.lock, key) })
	}
	f, err := p.findInProvider(ctx, name)
	if p.options.Offline || !fault.Is(err, fault.NotFound, fault.ResolutionFailed) {
		return f, err
	}
	// The skill may be newer than what the cache last saw of its provider.
	if err := p.open(ctx, access{optional: true, network: registry.Fresh}); err != nil {
		return nil, err
	}
	return p.findInProvider(ctx, name)
}

func (p *Project) findInProvider(ctx context.Context, name string) (*found, error) {
	ts := p.targets("", false)
	c, err := ts.chooseOne(ctx, name)
	if err != nil {
		return nil, err
	}
	request := c.request
	return registry.Do(ctx, func() (*found, error) {
		pin, err := ts.trackIn(ts.providers, request.Ref).Best(request.Requirement(), true)
		if fault.Is(err, fault.ResolutionFailed) { // a withdrawn release can still be looked at
			pin, err = ts.trackIn(ts.providers, request.Ref).Best(request.Requirement(), false)
		}
		if err != nil {
			return nil, err
		}
		// Another of its names may lead to a skill that is locked.
		if key, ok := p.keyOf(lock.PathRef(request.Ref.Provider, pin.Path).String()); ok && p.answers(key, request.Ref.String()) && request.Branch+request.Rev == "" {
			return p.findLocked(p.manifest, p.lock, key)
		}
		return ts.foundAt(pin)
	})
}

// foundAt returns a skill that is not locked.
func (ts *targets) foundAt(pin registry.Pin) (f *found, err error) {
	entry := pin.Entry
	f = &found{offer: pin.Offer, want: &want{
		key: pin.Name, entry: entry, claims: entry.Claims, content: content{entry.Digest, entry.Executables},
		manifest: &lock.Manifest{Providers: ts.providers}, provider: ts.provider(entry.Ref.Provider),
	}}
	f.pkg, f.files, err = f.write()
	return f, err
}

// answers reports whether the locked skill under key is what a name or ref asks for.
func (p *Project) answers(key, name string) bool {
	entry, locked := p.lock.Skills[key]
	ref, _ := lock.ParseRef(name)
	return locked && (entry.IsPath() && p.manifest.Skills[key].Path == entry.Path || p.manifest.SameSource(entry)) &&
		(ref.Range == "" || lock.Requirement(ref.Range).Allows(entry.Version))
}

// findHeld is findLocked, except that an installed folder with the locked digest will do
// where the cache lacks the skill and nothing may be fetched.
func (p *Project) findHeld(key string) (*found, error) {
	f, missed := p.findLocked(p.manifest, p.lock, key)
	if !fault.Is(missed, fault.CacheMiss) {
		return f, missed
	}
	w, err := p.want(p.manifest, p.lock, key)
	if err != nil {
		return nil, err
	}
	dirs, _ := p.folders().of(p.placed()[key].all, w.claims) // a folder that cannot be found holds nothing
	for _, dir := range dirs {
		for _, ignored := range []func(string) bool{none, func(name string) bool { return bytecodeDir(name) != "" }} {
			if f := w.copyIn(filepath.Join(dir, key), ignored); f != nil {
				return f, w.checkClaims(f.pkg.Skill, f.files)
			}
		}
	}
	return nil, fault.New(fault.CacheMiss, "%s is not in the cache, and no installed folder has its digest", key).WithHint("run skillmoor fetch %s", text.Arg(key))
}

// copyIn returns the skill as a folder holds it, or nil unless that is what the lock says.
func (w *want) copyIn(dir string, ignored func(string) bool) *found {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	offer, pkg, err := registry.Copy(dir, w.entry.Path, ignored)
	if err != nil {
		return nil
	}
	files, err := pkg.Listing()
	if files = files.WithExecutables(w.Executables); err != nil || files.Digest() != w.Digest {
		return nil
	}
	return &found{want: w, locked: true, offer: offer, pkg: pkg, files: files}
}

func (p *Project) findLocked(m *lock.Manifest, l *lock.Lock, key string) (*found, error) {
	w, err := p.want(m, l, key)
	if err != nil {
		return nil, err
	}
	f := &found{want: w, locked: true}
	if f.pkg, f.files, err = w.write(); err != nil {
		return nil, err
	}
	if w.local != nil {
		f.offer, _, err = p.pathSkill(m, key, w.entry.Path)
		return f, err
	}
	snapshot := w.provider.Snapshot(plumbing.NewHash(w.entry.Revision))
	if f.offer, err = snapshot.Find(w.entry.Ref, "."); !registry.Pending(err) && (err != nil || f.offer.Path != w.entry.Path) {
		f.offer, err = snapshot.Find(lock.PathRef(w.entry.Ref.Provider, w.entry.Path), ".")
	}
	if fault.Is(err, fault.CacheMiss) { // a bundle brings no more of a commit than its skills
		f.offer, err = f.pkg.Offer(w.entry.Path)
	}
	return f, err
}
