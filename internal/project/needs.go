package project

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// need is a dependency as a skill declares it, traced to the skill that it means.
type need struct {
	versions lock.Requirement
	known    *subject // if it means one of the subjects so far
	// Otherwise:
	ref   lock.Ref
	names []string
	dir   string
}

// needsOf traces the dependencies of a subject's skill, as it is at one place. It only reads the subjects.
func (r *resolution) needsOf(s *subject, offer *registry.Offer, at place) ([]need, error) {
	var needs []need
	var errs []error
	for _, name := range sortedKeys(offer.Dependencies) {
		n, err := r.trace(s, offer, at, name)
		needs, errs = append(needs, n), append(errs, err)
	}
	return needs, errors.Join(errs...)
}

func (r *resolution) trace(s *subject, offer *registry.Offer, at place, name string) (need, error) {
	declared := offer.Dependencies[name]
	who := string(s.id)
	if label := cmp.Or(at.tag, at.branch); label != "" {
		who += " (" + label + ")"
	}
	ref, err := lock.ParseDependency(name, declared)
	if err != nil {
		return need{}, fault.New(fault.ManifestInvalid, "%s has a dependency that cannot be read: %v", who, err).At(offer.ManifestPath, declared.Line).
			WithHint("its author can correct that; meanwhile, a range or --rev can pin another version of it")
	}
	n := need{versions: lock.Require(ref.Range, "", "")}
	// A path skill under the dependency's name takes its place: that is how an edit is kept.
	if own := r.byKey[skill.NameOfFolder(ref.Path())]; own != nil && own.request.Path != "" {
		n.known = own
		return n, nil
	}
	if n.ref, err = r.placeDependency(s, who, ref.Bare(), declared.Git); err != nil {
		return n, err
	}
	sameProvider := s.request.Path == "" && n.ref.Provider == s.track.Ref.Provider
	if sameProvider {
		if n.ref, err = offer.Beside(n.ref); err != nil {
			return n, err
		}
	}
	track := r.trackIn(r.m.Providers, n.ref)
	if n.names = track.KnownNames(); n.ref.IsPath() {
		n.dir = n.ref.Path()
	}
	if n.known = r.match(n.ref.Provider, n.names, n.dir); n.known != nil {
		return n, nil
	}
	if sameProvider && n.versions == lock.Any { // it is wanted from here, so the tip need not be read
		if sibling, err := track.Locate(offer.Snapshot); !fault.Is(err, fault.NotFound) {
			if err == nil {
				n.names, n.dir = append(n.names, sibling.Name, skill.NameOfFolder(sibling.Path)), sibling.Path
			}
			return n, err
		}
	}
	names, dir, err := track.Names()
	n.names, n.dir = names, cmp.Or(dir, n.dir)
	return n, err
}

// placeDependency gives a dependency its provider, which must be one that the manifest lists.
func (r *resolution) placeDependency(s *subject, who string, ref lock.Ref, git string) (lock.Ref, error) {
	if git == "" && s.request.Path != "" {
		return ref, fault.New(fault.NotFound, "%s needs %s, which is not one of this project's path skills", who, ref.Skill).
			WithHint("add both in one command, as in skillmoor add %s %s; for a provider's skill, give the dependency a git URL",
				text.Arg("./"+s.request.Path), text.Arg("./"+path.Join(path.Dir(s.request.Path), ref.Skill)))
	}
	if ref.Provider = s.track.Ref.Provider; git == "" {
		return ref, nil
	}
	src, err := source.Parse(git, r.root)
	if err != nil {
		return ref, fault.New(fault.ManifestInvalid, "%s needs %s from a repository that cannot be read: %v", who, ref.Skill, err).WithHint("its author can correct that")
	}
	if ref.Provider = providerAt(r.m.Providers, src); ref.Provider == "" {
		return ref, &unlistedError{src, fault.New(fault.ProviderNotFound, "%s needs %s from %s, which is not one of this project's providers", who, ref.Skill, src.URL).
			WithHint("if you trust it: skillmoor provider add %s %s", freeName(src, r.m.Providers), text.Arg(src.URL))}
	}
	return ref, nil
}

// unlistedError is a dependency on a repository that the manifest does not list.
type unlistedError struct {
	source source.Source
	fault  *fault.Error
}

func (e *unlistedError) Error() string { return e.fault.Error() }
func (e *unlistedError) Unwrap() error { return e.fault }

// subjectFor returns the subject that a need means, which it adds if that is a new one.
func (r *resolution) subjectFor(n need) *subject {
	if s := cmp.Or(n.known, r.match(n.ref.Provider, n.names, n.dir)); s != nil {
		return s
	}
	for _, s := range r.byName[lock.Ref{Provider: n.ref.Provider, Skill: n.names[0]}] {
		if s.track.Ref == n.ref {
			return s
		}
	}
	return r.add(&subject{track: r.trackIn(r.m.Providers, n.ref), request: lock.Request{Ref: n.ref}, names: new(registry.Notices).Aliases(n.names...), dir: n.dir})
}

// checkDependencies returns the ways in which a lock entry's dependencies are not those
// that its skill declares. Otherwise a lock could bring in a skill that nothing asks for.
func checkDependencies(m *lock.Manifest, l *lock.Lock, entry lock.Entry, declared map[string]skill.Dependency) []string {
	var lines []string
	met := map[string]bool{}
	for _, name := range sortedKeys(declared) {
		ref, _ := lock.ParseDependency(name, declared[name])
		found := false
		for _, key := range sortedKeys(entry.Dependencies) {
			if target := l.Skills[key]; entry.Dependencies[key] == lock.Require(ref.Range, "", "") && means(m, entry, ref, declared[name].Git, key, target) {
				found, met[key] = true, true
			}
		}
		if !found {
			lines = append(lines, "it needs "+ref.String()+", which the lock leaves out")
		}
	}
	for _, key := range sortedKeys(entry.Dependencies) {
		if !met[key] {
			lines = append(lines, "the lock says that it needs "+key+" "+string(entry.Dependencies[key])+", but its files do not")
		}
	}
	return lines
}

// means reports whether a lock entry can be the skill that a dependency names.
func means(m *lock.Manifest, dependent lock.Entry, ref lock.Ref, git, key string, target lock.Entry) bool {
	name := skill.NameOfFolder(ref.Path())
	if target.IsPath() {
		return name == key
	}
	if src, err := source.Parse(git, m.Dir()); git != "" && (err != nil || !src.Same(m.Providers[target.Ref.Provider].Source)) ||
		git == "" && !m.Providers[dependent.Ref.Provider].Source.Same(m.Providers[target.Ref.Provider].Source) {
		return false
	}
	// The manifest may know the skill by a name that only its provider can tie to this one.
	_, direct := m.Skills[key]
	return direct || name == key || slices.Contains(registry.Track{Ref: target.Ref, Locked: &target}.KnownNames(), name)
}
