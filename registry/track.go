package registry

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/lock"
)

// Track is one skill through its provider's history, in which it may move or be renamed.
type Track struct {
	Provider *Provider
	Ref      lock.Ref
	// Followed is the provider's branch, or empty for its default one.
	Followed string
	// Locked is the skill's present pin, or nil. Its path says which skill is meant.
	Locked *lock.Entry
}

// namesOfEntry returns the legal names that a lock entry shows its skill to go by.
func namesOfEntry(entry lock.Entry) []string {
	tagged, _ := versionTagOf(entry)
	return slices.DeleteFunc(append(plainNames(entry), tagged), func(name string) bool { return name == "" })
}

func plainNames(entry lock.Entry) []string {
	return []string{skill.NameOfFolder(entry.Path), skill.NameOfFolder(entry.Ref.Path())}
}

// versionTagOf is ParseTag for an entry's tag, if that gives the entry its version. A rev
// can name another skill's tag, whose number may happen to be this skill's label.
func versionTagOf(entry lock.Entry) (name string, version *semver.Version) {
	name, version = ParseTag(entry.Tag)
	if version == nil || version.String() != entry.Version || name != "" && entry.Requirement.Holds() && !slices.Contains(plainNames(entry), name) {
		return "", nil
	}
	return name, version
}

// KnownNames returns the legal names that the skill goes by, as far as is known without looking.
func (t Track) KnownNames() []string {
	var names []string
	if name := skill.NameOfFolder(t.Ref.Path()); name != "" {
		names = append(names, name)
	}
	if t.Locked != nil {
		names = append(names, namesOfEntry(*t.Locked)...)
	}
	return new(Notices).Aliases(names...)
}

// Names returns all the legal names that the skill goes by, and its path at the tip if it
// had to be looked for there. That is so unless tags already answer to a known name.
func (t Track) Names() (names []string, dir string, err error) {
	notices, noticesErr := t.Provider.Notices(t.Followed)
	refs, err := t.Provider.Refs()
	if err != nil {
		return nil, "", err
	}
	names = t.KnownNames()
	if !slices.ContainsFunc(names, func(name string) bool { return refs.Releases(name) != nil }) {
		offer, err := t.AtTip()
		if err != nil && !fault.Is(err, fault.NotFound) {
			return nil, "", cmp.Or(onlyPending(err, noticesErr), err) // both come in one round trip
		}
		if offer != nil {
			names, dir = append(names, offer.names()...), offer.Path
		}
	}
	if noticesErr != nil {
		return nil, "", noticesErr
	}
	return notices.Aliases(names...), dir, nil
}

func (o *Offer) names() []string {
	return []string{o.Name, skill.LegalName(o.Snapshot.folderName(o.Path))}
}

// AtTip returns the skill at the tip of the followed branch.
func (t Track) AtTip() (*Offer, error) {
	tip, _, err := t.Provider.Branch(t.Followed)
	if err != nil {
		return nil, err
	}
	return t.Locate(tip)
}

// Locate finds the skill in a snapshot: where it is locked, else by its ref, else wherever
// it was renamed or moved to.
func (t Track) Locate(s *Snapshot) (*Offer, error) {
	v, err := s.survey(".")
	if err != nil {
		return nil, err
	}
	if t.Locked != nil && len(v.byPath()[t.Locked.Path]) == 1 {
		return s.Find(lock.PathRef(t.Ref.Provider, t.Locked.Path), ".")
	}
	offer, notFound := t.find(s, t.Ref)
	if !fault.Is(notFound, fault.NotFound) {
		return offer, notFound
	}
	notices, err := t.Provider.Notices(t.Followed)
	if err != nil {
		return nil, err
	}
	var elsewhere []lock.Ref
	if t.Locked != nil {
		for _, p := range v.places {
			if p.dir.id.String() == t.Locked.Tree {
				elsewhere = append(elsewhere, lock.PathRef(t.Ref.Provider, p.dir.path))
			}
		}
	}
	if t.Locked != nil || !t.Ref.IsPath() {
		names, err := t.formerNames()
		if err != nil {
			return nil, err
		}
		for _, name := range notices.Aliases(names...) {
			elsewhere = append(elsewhere, lock.Ref{Provider: t.Ref.Provider, Skill: name})
		}
	}
	for _, ref := range elsewhere {
		if offer, err := t.find(s, ref); !fault.Is(err, fault.NotFound) {
			return offer, err
		}
	}
	return nil, notFound
}

// formerNames adds to the known names the one that the skill declared when it was locked.
func (t Track) formerNames() ([]string, error) {
	names := t.KnownNames()
	if t.Locked == nil {
		return names, nil
	}
	pkg, err := t.lockedSnapshot().Package(t.Locked.Path)
	if err == nil { // the commit may be gone
		names = append(names, pkg.Skill.Name)
	}
	return names, onlyPending(err)
}

func (t Track) lockedSnapshot() *Snapshot {
	return t.Provider.Snapshot(plumbing.NewHash(t.Locked.Revision))
}

// find is Find, except that a namesake which already stood beside the locked skill is not it.
func (t Track) find(s *Snapshot, ref lock.Ref) (*Offer, error) {
	offers, err := s.findAll(ref, ".")
	if err != nil {
		return nil, err
	}
	if t.Locked != nil && !slices.ContainsFunc(offers, func(o *Offer) bool { return o.Path == t.Locked.Path }) {
		then, err := t.lockedSnapshot().survey(".")
		if Pending(err) {
			return nil, err
		}
		offers = slices.DeleteFunc(slices.Clone(offers), func(o *Offer) bool {
			return err == nil && slices.ContainsFunc(then.byPath()[o.Path], func(p *place) bool { return p.dir.id.String() != t.Locked.Tree })
		})
	}
	switch len(offers) {
	case 0:
		return nil, fault.New(fault.NotFound, "%s no longer has a skill at %s", s.name, t.Locked.Path)
	case 1:
		return offers[0], nil
	}
	return nil, s.ambiguous(ref, offers)
}

// Beside returns the ref of the skill that a name means to this one. That is the name,
// unless several skills have it and one of them is in the same folder as this.
func (o *Offer) Beside(ref lock.Ref) (lock.Ref, error) {
	v, err := o.Snapshot.survey(".")
	if err != nil || ref.IsPath() || len(v.byFolderName()[ref.Skill]) < 2 {
		return ref, err
	}
	offers, err := o.Snapshot.findAll(ref, ".")
	if problem, ok := errors.AsType[*fault.Error](err); ok && problem.Code == fault.ManifestInvalid || len(offers) == 1 {
		return ref, nil
	}
	for _, offer := range offers {
		for _, dir := range append([]string{offer.Path}, offer.AlsoAt...) {
			if path.Dir(dir) == path.Dir(o.Path) {
				return lock.PathRef(ref.Provider, offer.Path), nil
			}
		}
	}
	return ref, err
}
