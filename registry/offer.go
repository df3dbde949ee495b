package registry

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
)

// Offer is a skill that a snapshot holds.
type Offer struct {
	*skill.Skill
	Snapshot *Snapshot
	// Path is its folder, and ManifestPath the file that defines it, from the repository's root.
	Path, ManifestPath string
	// AlsoAt are the paths of identical copies, and of symlinks to it.
	AlsoAt []string

	dir node
}

// read returns the skill at a place. If it cannot be read, the error is a *skill.Problem.
func (s *Snapshot) read(p *place) (*Offer, error) {
	return s.offers.get(p.dir.path+"\x00"+p.canarchyPath, func() (*Offer, error) { return s.readOffer(p) })
}

func (s *Snapshot) readOffer(p *place) (*Offer, error) {
	if p.broken != nil {
		return nil, p.broken
	}
	if err := s.view.require(p.manifests, gitfetch.MaxUnpacked); err != nil {
		return nil, err
	}
	if original, err := s.original(p); err != nil {
		return nil, err
	} else if original != nil {
		p = original
	}
	for part := range strings.SplitSeq(p.dir.path, "/") { // the lock must be able to hold the path
		if why := unsafeName(part); why != "" && p.dir.path != "." {
			return nil, refuse(p.dir, "unsafe-path", "this path cannot be pinned: %s", why)
		}
	}
	found, err := s.readSkill(p)
	if err != nil {
		return nil, err
	}
	offer := &Offer{Skill: found, Snapshot: s, Path: p.dir.path, ManifestPath: path.Join(p.dir.path, found.Manifest), dir: p.dir}
	if p.dir.path == "." { // a clone's folder can have any name
		found.Warnings = slices.DeleteFunc(found.Warnings, func(w fault.Warning) bool { return w.Code == skill.NameMismatch })
	}
	if p.canarchy != nil {
		offer.Skill, offer.ManifestPath = p.canarchy.Describe(*found, s.folderName(p.dir.path)), p.canarchyPath
	} else if found.Manifest == skill.Markdown { // however it is spelled
		offer.ManifestPath = p.manifests[0].path
	}
	return offer, nil
}

// original returns the place that p stands for, if all that p holds is a symlink to
// another folder's SKILL.md. Repositories do this to offer one skill to several agents.
func (s *Snapshot) original(p *place) (*place, error) {
	if !p.alone || len(p.manifests) != 1 || p.manifests[0].mode != filemode.Symlink || p.canarchy != nil {
		return nil, nil
	}
	target, err := s.follow(p.manifests[0])
	if err != nil || !skill.IsMarkdown(path.Base(target.path)) || !target.mode.IsFile() {
		return nil, err
	}
	return s.placeAt(path.Dir(target.path))
}

// readSkill reads what the files in a folder say, with no regard to anything outside it.
func (s *Snapshot) readSkill(p *place) (*skill.Skill, error) {
	manifests := make(map[string][]byte, len(p.manifests))
	for _, manifest := range p.manifests {
		data, err := s.readManifest(manifest)
		if err != nil {
			return nil, err
		}
		manifests[path.Base(manifest.path)] = data
	}
	found, err := skill.Read(s.folderName(p.dir.path), manifests)
	if err != nil {
		return nil, locate(p.dir.path, err)
	}
	if found.Entry != "" && found.Entry != skill.Markdown {
		if _, err := s.resolve(path.Join(p.dir.path, found.Entry)); leadsNowhere(err) {
			return nil, &skill.Problem{Code: "invalid-manifest", File: path.Join(p.dir.path, found.Manifest), Line: found.EntryLine, Cause: "the instructions file " + found.Entry + " " + err.Error()}
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// reading is the outcome of reading one place.
type reading struct {
	place *place
	offer *Offer
	err   error
}

// readAll reads places in parallel. It fails only to have something fetched.
func (s *Snapshot) readAll(places []*place) ([]reading, error) {
	var manifests []node
	for _, p := range places {
		manifests = append(manifests, p.manifests...)
	}
	if err := s.view.require(manifests, gitfetch.MaxUnpacked); err != nil {
		return nil, err
	}
	readings, errs := make([]reading, len(places)), make([]error, len(places))
	inParallel(len(places), func(i int) {
		offer, err := s.read(places[i])
		readings[i], errs[i] = reading{places[i], offer, err}, err
	})
	return readings, onlyPending(errs...)
}

// collapse merges identical copies of a skill into the one at the most natural path.
func (s *Snapshot) collapse(v *survey, readings []reading) ([]*Offer, error) {
	slices.SortFunc(readings, func(a, b reading) int {
		return cmp.Or(cmp.Compare(a.offer.Name, b.offer.Name), v.comparePaths(a.offer.Path, b.offer.Path), cmp.Compare(a.place.dir.path, b.place.dir.path))
	})
	var offers []*Offer
	var waiting []error
	byName := groupBy(readings, func(r reading) string { return r.offer.Name })
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		byContent := map[string]*Offer{}
		for _, r := range byName[name] {
			content := ""
			if len(byName[name]) > 1 {
				var err error
				if content, err = s.fingerprint(r.offer.dir); err != nil { // unreadable content is like no other
					content, waiting = r.offer.Path, append(waiting, err)
				}
			}
			if byContent[content] == nil {
				byContent[content] = new(*r.offer)
				offers = append(offers, byContent[content])
			}
			if first := byContent[content]; r.place.dir.path != first.Path {
				first.AlsoAt = append(first.AlsoAt, r.place.dir.path)
			}
		}
	}
	return offers, onlyPending(waiting...)
}

// comparePaths puts first the path that an author would call the original.
func (v *survey) comparePaths(a, b string) int {
	rank := func(dir string) int {
		rank := strings.Count(dir, "/")
		if strings.Contains("/"+dir, "/.") && dir != "." {
			rank += maxTreeDepth
		}
		if v.isFixture(dir) {
			rank += 2 * maxTreeDepth
		}
		return rank
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// fingerprint is equal for folders that install the same files. It fetches none of them.
func (s *Snapshot) fingerprint(dir node) (string, error) {
	files, err := s.files(dir)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, f := range files {
		id, err := s.view.identify(f.node)
		if err != nil {
			return "", err
		}
		_, _ = fmt.Fprintf(hash, "%o %s %s\n", uint32(f.mode), id, f.name) // a hash never fails
	}
	return string(hash.Sum(nil)), nil
}

// Listing returns the files that the skill installs, with their hashes.
func (o *Offer) Listing() (store.Listing, error) {
	pkg, err := o.Snapshot.Package(o.Path)
	if err != nil {
		return nil, err
	}
	return pkg.Listing()
}
