package registry

import (
	"cmp"
	"errors"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/skill"
)

// Catalog is all the skills below one folder of a snapshot.
type Catalog struct {
	// Offers are sorted by name and path. Identical copies are one offer.
	Offers []*Offer
	// Skipped are the folders that cannot be read, or are offered only when named.
	Skipped []Skipped

	named map[string][]*Offer // by name, with those that are offered only when named
	links map[string]*Offer   // by the legal name of a symlink to the folder
}

// Skipped is a folder that a catalog does not offer.
type Skipped struct {
	Path   string `json:"path"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// Catalog reads every skill below a folder, which is "." for the whole repository.
// It fetches only their manifests.
func (s *Snapshot) Catalog(within string) (*Catalog, error) {
	return s.catalogs.get(within, func() (*Catalog, error) {
		v, err := s.survey(within)
		if err != nil {
			return nil, err
		}
		linksErr := s.view.require(v.links, gitfetch.MaxUnpacked)
		readings, err := s.readAll(v.places)
		if err := errors.Join(linksErr, err); err != nil {
			return nil, err
		}
		c := &Catalog{links: map[string]*Offer{}}
		var readable []reading
		for _, r := range readings {
			if problem, ok := errors.AsType[*skill.Problem](r.err); ok {
				c.Skipped = append(c.Skipped, Skipped{r.place.dir.path, problem.Code, problem.Error()})
			} else if r.err != nil {
				return nil, r.err
			} else {
				readable = append(readable, r)
			}
		}
		offers, err := s.collapse(v, readable)
		if err != nil {
			return nil, err
		}
		if err := s.addLinks(c, v, offers); err != nil {
			return nil, err
		}
		c.admit(v, offers)
		return c, nil
	})
}

// addLinks notes the symlinks that lead to a skill's folder.
func (s *Snapshot) addLinks(c *Catalog, v *survey, offers []*Offer) error {
	byPath := map[string]*Offer{}
	for _, offer := range offers {
		for _, dir := range append([]string{offer.Path}, offer.AlsoAt...) {
			byPath[dir] = offer
		}
	}
	for _, link := range v.links {
		target, err := s.resolve(link.path)
		if err != nil && !leadsNowhere(err) {
			return err
		}
		if offer := byPath[target.path]; offer != nil {
			offer.AlsoAt = append(offer.AlsoAt, link.path)
			c.links[skill.NameOfFolder(link.path)] = offer
		}
	}
	return nil
}

func (c *Catalog) admit(v *survey, offers []*Offer) {
	slices.SortFunc(offers, func(a, b *Offer) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path)) })
	c.named = groupBy(offers, func(o *Offer) string { return o.Name })
	for _, offer := range offers {
		slices.Sort(offer.AlsoAt)
		switch {
		case v.isFixture(offer.Path):
			c.Skipped = append(c.Skipped, Skipped{offer.Path, "test-fixture", "it is in a test or fixture folder; name it to add it"})
		case offer.Internal && offer.Path != v.within:
			c.Skipped = append(c.Skipped, Skipped{offer.Path, "internal", "it is marked internal; name it to add it"})
		default:
			c.Offers = append(c.Offers, offer)
		}
	}
	slices.SortFunc(c.Skipped, func(a, b Skipped) int { return cmp.Compare(a.Path, b.Path) })
}

// Duplicates returns, for each name that several offers share, those offers.
func (c *Catalog) Duplicates() [][]*Offer {
	var groups [][]*Offer
	for start, end := 0, 0; start < len(c.Offers); start = end {
		for end < len(c.Offers) && c.Offers[end].Name == c.Offers[start].Name {
			end++
		}
		if end-start > 1 {
			groups = append(groups, c.Offers[start:end])
		}
	}
	return groups
}

// Prefetch has the files of every skill below a folder fetched, which saves the round
// trip for the manifests alone when all of them are wanted.
func (s *Snapshot) Prefetch(within string) error {
	v, err := s.survey(within)
	if err != nil {
		return err
	}
	places := v.proper()
	return onlyPending(s.view.require(v.links, int64(len(v.links))*4096), s.prefetch(places))
}

func (s *Snapshot) prefetch(places []*place) error {
	errs := make([]error, len(places))
	inParallel(len(places), func(i int) { _, errs[i] = s.content(places[i].dir) })
	return onlyPending(errs...)
}

// Named reports whether the folder is sound, and only waits to be named.
func (s Skipped) Named() bool { return s.Code == "test-fixture" || s.Code == "internal" }

// Failure returns the code of a command that finds nothing but this folder.
func (s Skipped) Failure() fault.Code {
	if s.Named() {
		return fault.NotFound
	}
	return (&skill.Problem{Code: s.Code}).Fault().Code
}
