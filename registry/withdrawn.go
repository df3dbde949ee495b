package registry

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// This file applies a provider's notices to pins, and keeps them for commands that contact no provider.

// memory is what the cache keeps of a provider's notices.
type memory struct {
	// Files are each registry.toml as last seen, by branch. The default branch's is under "" too.
	Files map[string]string
	// Learned is, by the digest of such a file, the content that was found to be a withdrawn release's.
	Learned map[store.Digest]map[store.Digest]Notice
}

func memoryOf(o *store.Objects) store.Record[memory] { return store.RecordOf[memory](o, "notices") }

// remember changes the memory, and stores it if change reports that it differs.
func (p *Provider) remember(change func(*memory) bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	m, ok := memoryOf(p.objects).Read()
	if !ok {
		m = memory{map[string]string{}, map[store.Digest]map[store.Digest]Notice{}}
	}
	if !change(&m) {
		return nil
	}
	return memoryOf(p.objects).Write(m)
}

// Notices returns the registry.toml at the tip of a branch, or of the default one.
func (p *Provider) Notices(branch string) (*Notices, error) {
	return p.notices.get(branch, func() (*Notices, error) {
		refs, err := p.Refs()
		if err != nil || len(refs.Branches) == 0 { // it may have only tags
			return &Notices{}, err
		}
		tip, name, err := p.Branch(branch)
		if err != nil {
			return nil, err
		}
		data, err := tip.ReadFile(NoticesFile)
		if err != nil {
			return nil, err
		}
		notices, err := ParseNotices(data)
		if err != nil {
			return nil, fault.List(err)[0].WithHint("that file is in %s; until its author corrects it, nothing says which releases are withdrawn", p.Name)
		}
		return notices, p.remember(func(m *memory) bool {
			before, content := maps.Clone(m.Files), text.Decode(data)
			if m.Files[name] = content; name == refs.Default {
				m.Files[""] = content
			}
			maps.DeleteFunc(m.Files, func(_, content string) bool { return content == "" })
			return !maps.Equal(before, m.Files)
		})
	})
}

// KnownNotices returns the registry.toml as this machine last saw it. It fetches nothing.
func (p *Provider) KnownNotices(branch string) *Notices {
	m, _ := memoryOf(p.objects).Read()
	notices, err := ParseNotices([]byte(m.Files[branch]))
	if err != nil { // it parsed before it was stored
		return &Notices{}
	}
	notices.learned = m.Learned[notices.source]
	return notices
}

// Notice returns what the provider now says of the locked pin, which has the given key.
func (t Track) Notice(key string) (Notice, error) {
	notices, err := t.Provider.Notices(t.Followed)
	if err != nil {
		return Notice{}, err
	}
	names, err := t.lockedNames(notices, key)
	if err != nil {
		return Notice{}, err
	}
	return t.noticeOn(notices, names, *t.Locked, LockedCandidate(*t.Locked, false).Tagged)
}

// KnownNotice is Notice from known notices, and from what the cache has.
func (t Track) KnownNotice(known *Notices, key string) Notice {
	names, _ := t.lockedNames(known, key)
	return known.About(names, t.Locked.Version, t.Locked.Digest)
}

// lockedNames returns the names and path of the locked pin. The name that it declares is in
// its files; without those, its key is the best guess.
func (t Track) lockedNames(notices *Notices, key string) ([]string, error) {
	names := append(namesOfEntry(*t.Locked), "./"+t.Locked.Path)
	if len(notices.Rules) == 0 {
		return names, nil
	}
	pkg, err := t.lockedSnapshot().Package(t.Locked.Path)
	if err != nil {
		return append(names, key), onlyPending(err)
	}
	return append(names, pkg.Skill.Name), nil
}

// noticeOn returns what is said of a pin. One that no tag gives a version may still have
// the very content of a withdrawn release, as the branch has right after that release.
func (t Track) noticeOn(notices *Notices, names []string, entry lock.Entry, tagged bool) (Notice, error) {
	notice := notices.About(names, entry.Version, entry.Digest)
	if tagged || len(notices.Rules) == 0 {
		return notice, nil
	}
	refs, err := t.Provider.Refs()
	if err != nil {
		return notice, err
	}
	releases, _ := releasesOf(refs, names)
	var errs []error
	inherited := false
	for _, r := range releases {
		if theirs := notices.About(names, r.Version.String(), ""); theirs.Withdrawn() && theirs.Status.graver(notice.Status) {
			same, err := t.Provider.holds(r.Commit, entry)
			if errs = append(errs, err); same {
				notice.Status, notice.Reason, notice.Replacement, inherited = theirs.Status, theirs.Reason, theirs.Replacement, true
			}
		}
	}
	if err := cmp.Or(onlyPending(errs...), cmp.Or(errs...)); err != nil || !inherited {
		return notice, err
	}
	return notice, t.Provider.remember(func(m *memory) bool {
		if m.Learned[notices.source] == nil {
			m.Learned[notices.source] = map[store.Digest]Notice{}
		}
		known := m.Learned[notices.source][entry.Digest] == notice
		m.Learned[notices.source][entry.Digest] = notice
		return !known
	})
}

// holds reports whether a commit has a skill with an entry's content. It usually needs only the trees.
func (p *Provider) holds(commit plumbing.Hash, entry lock.Entry) (bool, error) {
	s := p.Snapshot(commit)
	v, err := s.survey(".")
	if err != nil {
		return false, err
	}
	i := slices.IndexFunc(v.places, func(at *place) bool { return at.dir.id == plumbing.NewHash(entry.Tree) })
	if i < 0 {
		return false, nil
	}
	files, err := (&Offer{Snapshot: s, Path: v.places[i].dir.path}).Listing() // its symlinks may lead to other content
	return err == nil && files.Digest() == entry.Digest, onlyPending(err)
}
