package registry

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/lock"
)

// Unread is a folder that holds a skill. Unlike a Catalog's offer, it costs no parsing
// until it is read, so whoever remembers its stamp need never read it again.
type Unread struct {
	Path string
	// Ref finds it. Its provider is left empty.
	Ref lock.Ref
	// Stamp is the same as long as its manifests and the chosen files are.
	Stamp string

	snapshot *Snapshot
	place    *place
	content  *place // where the files are: elsewhere, if all it has is a symlink to a SKILL.md
	files    map[string]node
}

// Stock lists the skills of a commit, those at the most natural paths first, and leaves out
// fixtures. It fetches their manifests and, where they have them, the files named.
func (s *Snapshot) Stock(files []string) ([]*Unread, error) {
	v, err := s.survey(".")
	if err != nil {
		return nil, err
	}
	places := v.proper()
	slices.SortStableFunc(places, func(a, b *place) int { return v.comparePaths(a.dir.path, b.dir.path) })
	stock, needed, errs := make([]*Unread, len(places)), make([][]node, len(places)), make([]error, len(places))
	inParallel(len(places), func(i int) { stock[i], needed[i], errs[i] = s.unread(places[i], files) })
	if err := errors.Join(s.view.require(slices.Concat(needed...), gitfetch.MaxUnpacked), onlyPending(errs...)); err != nil {
		return nil, err
	}
	for name, namesakes := range groupBy(stock, func(u *Unread) string { return s.shortName(v, u.place) }) {
		first := namesakes[0]
		if name != "" && !slices.ContainsFunc(namesakes[1:], func(u *Unread) bool { return u.content.dir.id != first.content.dir.id }) {
			first.Ref = lock.Ref{Skill: name}
		}
	}
	return stock, nil
}

// Names returns the names that find the skills of a commit with no SKILL.md read.
func (s *Snapshot) Names() (names []string, err error) {
	v, err := s.survey(".")
	if err != nil {
		return nil, err
	}
	for _, p := range v.places {
		if name := s.shortName(v, p); name != "" && !v.isFixture(p.dir.path) {
			names = append(names, name)
		}
	}
	return names, nil
}

// shortName returns the name that finds a place with no SKILL.md read, or nothing.
func (s *Snapshot) shortName(v *survey, p *place) string {
	if p.canarchy != nil {
		return p.canarchy.Name
	}
	if name := skill.LegalName(s.folderName(p.dir.path)); v.byCanarchyName()[name] == nil {
		return name
	}
	return ""
}

// unread fails only to have something fetched: what is wrong with a skill shows on reading it.
func (s *Snapshot) unread(p *place, files []string) (u *Unread, needed []node, err error) {
	u = &Unread{Path: p.dir.path, Ref: lock.PathRef("", p.dir.path), snapshot: s, place: p, content: p, files: map[string]node{}}
	original, err := s.original(p)
	if original != nil && err == nil {
		u.content = original
	}
	errs := []error{err}
	note := func(name string) {
		n, err := s.resolve(name)
		if errs = append(errs, err); err == nil && n.mode.IsFile() {
			needed, u.files[name] = append(needed, n), n
		}
	}
	for _, manifest := range u.content.manifests {
		if manifest.mode.IsRegular() { // which spares a search of a folder that may hold thousands
			needed, u.files[manifest.path] = append(needed, manifest), manifest
		} else {
			note(manifest.path)
		}
	}
	entries, err := s.view.list(u.content.dir)
	for _, name := range files {
		top, _, _ := strings.Cut(name, "/")
		if !skill.Defines(name) && slices.ContainsFunc(entries, func(e gitfetch.TreeEntry) bool { return e.Name == top }) {
			note(path.Join(u.content.dir.path, name))
		}
	}
	if p.canarchyPath != "" {
		note(p.canarchyPath)
	}
	stamp := fmt.Appendf(nil, "%s %s\n", u.Path, s.folderName(u.content.dir.path))
	for _, n := range needed {
		stamp = append(append(stamp, n.path...), n.id[:]...)
	}
	u.Stamp = string(stamp)
	return u, needed, onlyPending(append(errs, err)...)
}

// Read returns the skill.
func (u *Unread) Read() (*skill.Skill, error) {
	offer, err := u.snapshot.readOffer(u.place)
	if err != nil {
		return nil, u.snapshot.explain(err)
	}
	return offer.Skill, nil
}

// File returns one of the files that Stock was given, or nil if the skill has none.
func (u *Unread) File(name string) ([]byte, error) {
	for _, manifest := range u.content.manifests {
		if name == skill.Markdown && skill.IsMarkdown(path.Base(manifest.path)) {
			name = path.Base(manifest.path)
			break
		}
	}
	n, found := u.files[path.Join(u.content.dir.path, name)]
	if !found {
		return nil, nil
	}
	return u.snapshot.readStart(n, skill.MaxManifest+1)
}

// Edition is a version of a skill, and what its provider says of it.
type Edition struct {
	// Version is empty for the tip of the branch.
	Version string
	Notice
}

// Editions returns what add would choose for the skill, which declares the given name and
// version, followed by the best release on each other channel. It reads none of them.
func (u *Unread) Editions(refs *Refs, notices *Notices, name, version string) []Edition {
	names := notices.Aliases(name, skill.LegalName(u.snapshot.folderName(u.Path)))
	releases, own := releasesOf(refs, names)
	names = append(names, "./"+u.Path)
	if !own {
		releases = nil
	}
	var editions []Edition
	if !slices.ContainsFunc(releases, func(r Release) bool { return r.Version.Prerelease() == "" }) {
		editions = append(editions, Edition{Notice: notices.About(names, version, "")})
	}
	// The newest that is neither withdrawn nor a pre-release leads; failing that, the newest withdrawn one.
	var ranked [4][]Edition
	for _, r := range releases {
		e, rank := Edition{r.Version.String(), notices.About(names, r.Version.String(), "")}, 0
		if r.Version.Prerelease() != "" {
			rank += 2
		}
		if e.Withdrawn() {
			rank++
		}
		ranked[rank] = append(ranked[rank], e)
	}
	for _, e := range slices.Concat(ranked[:]...) {
		if len(editions) == 0 || !e.Withdrawn() && !slices.ContainsFunc(editions, func(other Edition) bool { return other.Channel == e.Channel }) {
			editions = append(editions, e)
		}
	}
	return editions
}
