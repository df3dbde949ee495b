package library

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Explained is what a skill is for, and how to use it.
type Explained struct {
	search.Card
	Ref      string       `json:"ref"`
	Revision string       `json:"revision,omitempty"`
	Digest   store.Digest `json:"digest,omitempty"`
	Locked   bool         `json:"locked"`
	URI      string       `json:"uri,omitempty"`

	Permissions   []string            `json:"permissions"`
	Compatibility skill.Compatibility `json:"compatibility"`
	Headings      []string            `json:"headings"`
	// Instructions are its entry file, byte for byte. They are left out past 100 KB.
	Instructions string `json:"instructions,omitempty"`

	Locations []search.Location `json:"locations"`
	// Namesakes are where other skills have the same name.
	Namesakes []search.Location `json:"namesakes"`
}

const maxInstructions = 100_000

// Explain describes a locked or installed skill. Of several with one name it takes the
// locked one, then the project's, then the user's. It needs no project.
func (r *Reader) Explain(ctx context.Context, name string) (*Explained, error) {
	return mending(ctx, r, func() (*Explained, error) {
		locked, found, err := r.usable(ctx)
		if err != nil {
			return nil, err
		}
		pin, isLocked := r.current.Pin(name)
		if !isLocked {
			pin.Key = skill.LegalName(name)
		}
		copies, err := named(pin.Key, locked, found.index)
		switch {
		case err != nil:
			return nil, err
		case !isLocked && len(copies) == 0:
			return nil, r.notUsable(name, locked, found.index)
		case !isLocked && copies[0].Location.Origin == search.Locked:
			pin, isLocked = r.current.Pin(copies[0].Location.Key)
		}
		var e *Explained
		if isLocked {
			e, err = r.explainLocked(ctx, pin)
		} else {
			e, err = explainInstalled(found.roots, copies[0].Location.Path)
		}
		if err != nil {
			return nil, err
		}
		return e, e.locate(pin, isLocked, locked, found.index)
	})
}

func named(name string, indexes ...*search.Index) (copies []copyOf, err error) {
	for _, x := range indexes {
		skills, err := x.Labelled(search.Label{Facet: search.ByName, Value: name})
		if err != nil {
			return nil, err
		}
		for _, i := range skills {
			record, err := x.Record(i)
			if err != nil {
				return nil, err
			}
			copies = append(copies, copyOf{record, x.Text(i)})
		}
	}
	return copies, nil
}

// locate sorts the places that have the skill's name into its own and other skills'.
func (e *Explained) locate(pin project.Pin, isLocked bool, indexes ...*search.Index) error {
	copies, err := named(e.Name, indexes...)
	own := max(slices.IndexFunc(copies, func(c copyOf) bool { return isLocked && c.Location.Key == pin.Key }), 0)
	for _, c := range copies {
		if c.text == copies[own].text {
			e.Locations = append(e.Locations, c.Location)
		} else {
			e.Namesakes = append(e.Namesakes, c.Location)
		}
	}
	return err
}

func (r *Reader) explainLocked(ctx context.Context, pin project.Pin) (*Explained, error) {
	pkg, err := r.serve(ctx, pin)
	if err != nil {
		return nil, err
	}
	d, err := documentOf(ctx, pkg.Package)
	if err != nil {
		return nil, err
	}
	instructions, err := pkg.Read(ctx, d.Entry, maxInstructions)
	e := explained(pkg.Skill, d, instructions)
	e.Ref, e.Revision, e.Digest, e.Locked, e.URI = r.current.locationOf(pin).Ref, pkg.Revision, pkg.Digest, true, pkg.EntryURI()
	e.Version, e.Permissions = pkg.Version, pkg.Permissions
	return e, err
}

func explainInstalled(rs roots, dir string) (*Explained, error) {
	s, d, markdown, err := rs.open(dir)
	if err != nil {
		return nil, err
	}
	return explained(s, d, markdown), nil
}

// installedPackage returns what can be known of a skill that is only in an agent folder, or nil.
func (r *Reader) installedPackage(ctx context.Context, name string) *project.Package {
	found, err := r.current.installedSkills(ctx)
	if err != nil {
		return nil
	}
	copies, _ := named(skill.LegalName(name), found.index)
	if len(copies) == 0 {
		return nil
	}
	dir := copies[0].Location.Path
	s, _, _, err := found.roots.open(dir)
	if err != nil {
		return nil
	}
	return &project.Package{Skill: s, Details: project.Details{Name: s.Name, Path: dir, Version: s.Version}}
}

func explained(s *skill.Skill, d *search.Document, instructions []byte) *Explained {
	const mostHeadings = 100
	e := &Explained{Card: d.Card, Permissions: s.Grants(nil), Compatibility: s.Compatibility, Headings: text.Some(d.Headings(), mostHeadings)}
	if len(instructions) <= maxInstructions && utf8.Valid(instructions) {
		e.Instructions = string(instructions)
	}
	return e
}

// notUsable says why a name is in neither index: its folder cannot be read, or there is none.
func (r *Reader) notUsable(name string, indexes ...*search.Index) error {
	for _, x := range indexes {
		problems, err := x.Problems()
		if err != nil {
			return err
		}
		for _, p := range problems {
			if skill.LegalName(filepath.Base(p.Path)) == skill.LegalName(name) {
				return fault.New(p.Code, "%s cannot be read: %s", p.Path, p.Reason)
			}
		}
	}
	if strings.Contains(name, ":") {
		return fault.New(fault.NotFound, "%s is not locked", name).WithHint("registry_get_skill describes it, and skillmoor fetch %s gives its files", text.Arg(name))
	}
	hint := "search for it by what it does"
	hits, _, err := search.Search(indexes, name, search.Filter{}, 3)
	if len(hits) > 0 {
		var names []string
		for _, hit := range hits {
			names = append(names, hit.Name)
		}
		hint = "did you mean " + strings.Join(names, " or ") + "?"
	}
	if err != nil {
		return err
	}
	return fault.New(fault.NotFound, "no locked or installed skill is named %s", name).WithHint("%s", hint)
}
