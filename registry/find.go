package registry

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// Find returns the skill that a ref names, looking only below a folder.
//
// A name matches folder names first, and declared names only if no folder matches. So it
// usually takes the trees and that skill's own files, and no other SKILL.md.
func (s *Snapshot) Find(ref lock.Ref, within string) (*Offer, error) {
	offers, err := s.findAll(ref, within)
	if err != nil {
		return nil, err
	}
	if len(offers) > 1 {
		return nil, s.ambiguous(ref, offers)
	}
	return offers[0], nil
}

// findAll returns the different skills that a ref matches, of which there is at least one.
func (s *Snapshot) findAll(ref lock.Ref, within string) ([]*Offer, error) {
	v, err := s.survey(within)
	if err != nil {
		return nil, err
	}
	var offers []*Offer
	if ref.IsPath() {
		offers, err = s.findByPath(v, ref)
	} else {
		offers, err = s.findByName(v, ref, within)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	// A fixture never makes a real skill's name ambiguous.
	if proper := slices.DeleteFunc(slices.Clone(offers), func(o *Offer) bool { return v.isFixture(o.Path) }); len(proper) > 0 {
		return proper, nil
	}
	return offers, nil
}

func (s *Snapshot) findByPath(v *survey, ref lock.Ref) ([]*Offer, error) {
	places := v.byPath()[ref.Path()]
	if places == nil {
		target, err := s.resolve(ref.Path())
		if err != nil && !leadsNowhere(err) {
			return nil, err
		}
		if skill.IsMarkdown(path.Base(target.path)) {
			target.path = path.Dir(target.path)
		}
		places = v.byPath()[target.path]
	}
	if places == nil {
		hint := "a skill is a folder with a SKILL.md"
		if closest, ok := text.Closest(ref.Path(), slices.Collect(maps.Keys(v.byPath()))); ok {
			hint = "did you mean " + text.Arg(lock.PathRef(ref.Provider, closest).String()) + "?"
		}
		return nil, fault.New(fault.NotFound, "%s has no skill at %s", s.name, ref.Path()).WithHint("%s", hint)
	}
	return s.readCandidates(v, places[:1])
}

func (s *Snapshot) findByName(v *survey, ref lock.Ref, within string) ([]*Offer, error) {
	name := skill.LegalName(ref.Skill)
	// A CANarchy manifest's name counts as a folder's: it is already read.
	places := v.byCanarchyName()[name]
	if places == nil {
		places = v.byFolderName()[name]
	}
	if slices.ContainsFunc(places, func(p *place) bool { return !v.isFixture(p.dir.path) }) {
		return s.readCandidates(v, places)
	}
	c, err := s.Catalog(within)
	switch {
	case err != nil:
		return nil, err
	case c.named[name] != nil:
		return c.named[name], nil
	case len(places) > 0:
		return s.readCandidates(v, places)
	case c.links[name] != nil:
		return []*Offer{c.links[name]}, nil
	}
	if plugin, err := s.Plugin(name); Pending(err) {
		return nil, err
	} else if plugin != nil && ref.Provider != "" {
		return nil, fault.New(fault.NotFound, "%s is a plugin, not a skill", ref.Bare()).WithHint("skillmoor add %s adds its skills; with --dry-run, it only lists them", text.Arg(ref.Bare().String()))
	}
	hint := "skillmoor add " + text.Arg(cmp.Or(ref.Provider, s.name)) + " --list shows its skills"
	if closest, ok := text.Closest(name, slices.Collect(maps.Keys(c.named))); ok {
		hint = "did you mean " + lock.Ref{Provider: ref.Provider, Skill: closest}.String() + "?"
	}
	return nil, fault.New(fault.NotFound, "%s has no skill named %s", s.name, ref.Skill).WithHint("%s", hint)
}

// readCandidates reads the places that a ref matches. It is an error only if none can be read.
func (s *Snapshot) readCandidates(v *survey, places []*place) ([]*Offer, error) {
	// Whoever looks for one skill goes on to want its files, so they come in the same round trip.
	if err := s.prefetch(places); err != nil {
		return nil, err
	}
	readings, err := s.readAll(places)
	if err != nil {
		return nil, err
	}
	var readable []reading
	var problem error
	for _, r := range readings {
		if _, unreadable := errors.AsType[*skill.Problem](r.err); r.err != nil && !unreadable {
			return nil, r.err
		}
		if r.err == nil {
			readable = append(readable, r)
		} else if problem == nil {
			problem = r.err
		}
	}
	// Nor does a fixture stand in for a real skill that is broken.
	if problem != nil && !slices.ContainsFunc(readable, func(r reading) bool { return !v.isFixture(r.offer.Path) }) {
		return nil, problem
	}
	return s.collapse(v, readable)
}

func (s *Snapshot) ambiguous(ref lock.Ref, offers []*Offer) error {
	refs := make([]string, len(offers))
	for i, offer := range offers {
		refs[i] = lock.PathRef(ref.Provider, offer.Path).String()
	}
	slices.Sort(refs)
	return fault.New(fault.Ambiguous, "%s has %d different skills named %s", s.name, len(offers), ref.Skill).
		WithDetails(text.Some(refs, 20)...).WithHint("name one by its path, such as %s", text.Arg(refs[0]))
}

// Ref returns the shortest ref that finds this skill in its repository: a name, else its path.
func (o *Offer) Ref(provider string) (lock.Ref, error) {
	v, err := o.Snapshot.survey(".")
	if err != nil {
		return lock.Ref{}, err
	}
	names := []string{o.Name, skill.LegalName(o.Snapshot.folderName(o.Path))}
	if v.byCanarchyName()[o.Name] == nil && o.Path != "." {
		// The folder's name is found without reading every SKILL.md.
		names = names[1:]
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		ref := lock.Ref{Provider: provider, Skill: name}
		found, err := o.Snapshot.Find(ref, ".")
		if Pending(err) {
			return ref, err
		}
		if err == nil && found.Path == o.Path && found.Name == o.Name {
			return ref, nil
		}
	}
	return lock.PathRef(provider, o.Path), nil
}
