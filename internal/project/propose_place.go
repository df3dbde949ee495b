package project

import (
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/signing"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// lessonShelf is a context package at the tip of its provider's branch.
type lessonShelf struct {
	*registry.Offer
	branch  string
	lessons map[string][]byte
	signed  bool
}

func (p *Project) findShelf(proposal Proposal) (*lessonShelf, error) {
	snapshot, branch, err := p.provider(p.manifest, proposal.Provider).Branch(p.manifest.Providers[proposal.Provider].Branch)
	if err != nil {
		return nil, err
	}
	offer, err := p.contextIn(snapshot, proposal)
	if err != nil {
		return nil, err
	}
	pkg, err := snapshot.Package(offer.Path)
	if err != nil {
		return nil, err
	}
	files, err := pkg.Listing()
	shelf := &lessonShelf{offer, branch, map[string][]byte{}, signing.In(files)}
	for _, file := range files {
		if err == nil && skill.IsLesson(file.Path) {
			shelf.lessons[file.Path], err = pkg.Read(file.Path)
		}
	}
	return shelf, err
}

// contextIn returns a provider's package for a profession. Of several, it is the one that the project has.
func (p *Project) contextIn(snapshot *registry.Snapshot, proposal Proposal) (*registry.Offer, error) {
	catalog, err := snapshot.Catalog(".")
	if err != nil {
		return nil, err
	}
	var professions, paths []string
	var matches, locked []*registry.Offer
	for _, offer := range catalog.Offers {
		if offer.Kind != skill.KindContext || offer.Profession == "" || proposal.Package != "" && !slices.Contains([]string{offer.Name, offer.Path}, path.Clean(proposal.Package)) {
			continue
		}
		professions = append(professions, offer.Profession)
		if offer.Profession == skill.LegalName(proposal.Profession) {
			matches, paths = append(matches, offer), append(paths, offer.Path)
			if _, added := p.keyOf(lock.PathRef(proposal.Provider, offer.Path).String()); added {
				locked = append(locked, offer)
			}
		}
	}
	if len(locked) > 0 {
		matches = locked
	}
	slices.Sort(professions)
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return nil, fault.New(fault.NotFound, "%s has no context package for the profession %s", proposal.Provider, strings.TrimSuffix(proposal.Profession+" at "+proposal.Package, " at ")).
			WithHint("%s", text.Suggest(proposal.Profession, slices.Compact(professions), "its owner can start one with skillmoor new NAME --kind context"))
	}
	return nil, fault.New(fault.Ambiguous, "%s has several packages for the profession %s: %s", proposal.Provider, proposal.Profession, strings.Join(text.Some(paths, 10), ", ")).
		WithHint("choose one with --package PATH")
}
