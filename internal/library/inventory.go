package library

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
)

// Inventory is the skills that an agent here can use: the locked ones, and those in the agent folders.
type Inventory struct {
	Roots []Root `json:"roots"`
	// Count takes identical copies for one skill, and so does Invocation.
	Count      int                      `json:"count"`
	Locked     int                      `json:"locked"`
	Invocation map[skill.Invocation]int `json:"invocation_modes"`
	// Skills are the first of them by name.
	Skills     []Stocked        `json:"skills"`
	Duplicates []Duplicate      `json:"duplicate_names"`
	Errors     []search.Problem `json:"read_errors"`
}

// Stocked is one skill of an Inventory.
type Stocked struct {
	Name       string           `json:"name"`
	Invocation skill.Invocation `json:"invocation"`
	Origin     search.Origin    `json:"origin"`
	Inactive   bool             `json:"inactive,omitempty"`
}

// Duplicate is a name that skills in several places have.
type Duplicate struct {
	Name      string            `json:"name"`
	Identical bool              `json:"identical"`
	Locations []search.Location `json:"locations"`
}

// copyOf is a skill in one place.
type copyOf struct {
	search.Record
	text uint64
}

// usable returns the indexes of the locked and the installed skills.
func (r *Reader) usable(ctx context.Context) (*search.Index, *installed, error) {
	s, err := r.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	locked, err := s.lockedIndex(ctx)
	if err != nil {
		return nil, nil, err
	}
	found, err := s.installedSkills(ctx)
	return locked, found, err
}

// Inventory takes stock. It lists at most limit skills by name, and needs no project.
func (r *Reader) Inventory(ctx context.Context, limit int) (*Inventory, error) {
	return mending(ctx, r, func() (*Inventory, error) {
		locked, found, err := r.usable(ctx)
		if err != nil {
			return nil, err
		}
		inv := &Inventory{Roots: slices.Clone(found.roots), Locked: locked.Count}
		inv.Invocation = map[skill.Invocation]int{skill.Automatic: 0, skill.ManualOnly: 0, skill.Unspecified: 0}
		byName := map[string][]copyOf{}
		for _, x := range []*search.Index{locked, found.index} {
			records, err := recordsOf(x)
			problems, problemsErr := x.Problems()
			if err := cmp.Or(err, problemsErr); err != nil {
				return nil, err
			}
			for i, record := range records {
				byName[record.Name] = append(byName[record.Name], copyOf{record, x.Text(i)})
			}
			inv.Errors = append(inv.Errors, problems...)
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			inv.add(byName[name], limit)
		}
		return inv, nil
	})
}

func (inv *Inventory) add(namesakes []copyOf, limit int) {
	texts := map[uint64]bool{}
	var locations []search.Location
	for _, c := range namesakes {
		if locations = append(locations, c.Location); texts[c.text] {
			continue
		}
		texts[c.text] = true
		inv.Count++
		if inv.Invocation[c.Invocation]++; len(inv.Skills) < limit {
			inv.Skills = append(inv.Skills, Stocked{c.Name, c.Invocation, c.Location.Origin, c.Location.Inactive})
		}
	}
	if len(locations) > 1 {
		inv.Duplicates = append(inv.Duplicates, Duplicate{namesakes[0].Name, len(texts) == 1, locations})
	}
}

// Capabilities are what the locked packages say they can do.
type Capabilities struct {
	Capabilities []Capability `json:"capabilities"`
}

// Capability is one of them, with the refs of the packages that have it.
type Capability struct {
	Name string   `json:"name"`
	Refs []string `json:"refs"`
}

// Capabilities lists them by name.
func (r *Reader) Capabilities(ctx context.Context) (*Capabilities, error) {
	if _, err := r.openProject(ctx); err != nil {
		return nil, err
	}
	records, problems, err := r.lockedRecords(ctx)
	if err != nil {
		return nil, err
	}
	refs := map[string][]string{}
	for _, record := range records {
		for _, name := range record.Capabilities {
			refs[name] = append(refs[name], record.Location.Ref)
		}
	}
	list := &Capabilities{}
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		list.Capabilities = append(list.Capabilities, Capability{name, slices.Compact(refs[name])})
	}
	return list, r.unreadable(problems, len(records))
}
