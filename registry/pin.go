package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// Pin is a skill at one commit, and how that commit was arrived at.
type Pin struct {
	*Offer
	// Version is the tag's version, else the label that the skill declares.
	Version     string
	Tag, Branch string
	// OwnTag reports whether Tag is the skill's own rather than the repository's.
	OwnTag bool
}

// Pin returns the commit that best meets a requirement on a skill. followed is the
// provider's branch, or empty for its default one.
func (p *Provider) Pin(ref lock.Ref, requirement lock.Requirement, followed string) (Pin, error) {
	if rev, ok := requirement.Rev(); ok {
		commit, tag, err := p.Revision(rev)
		if err != nil {
			return Pin{}, err
		}
		return pinAt(p.Snapshot(commit), ref, tag, "")
	}
	branch, held := requirement.Branch()
	if !held {
		branch = followed
	}
	tip, branch, err := p.Branch(branch)
	if err != nil {
		return Pin{}, err
	}
	if held {
		return pinAt(tip, ref, "", branch)
	}

	releases, err := p.releasesOf(tip, ref, requirement)
	if err != nil {
		return Pin{}, err
	}
	for _, release := range releases {
		if requirement == lock.Any && release.Version.Prerelease() == "" || requirement.Allows(release.Version.String()) {
			// A repository's tag may be older than the skill.
			if pin, err := pinAt(p.Snapshot(release.Commit), ref, release.Tag, ""); !fault.Is(err, fault.NotFound) {
				return pin, err
			}
		}
	}
	pin, err := pinAt(tip, ref, "", branch)
	if err != nil || requirement == lock.Any || len(releases) == 0 && requirement.Allows(pin.Version) {
		return pin, err
	}
	return Pin{}, noVersion(ref, requirement, releases, pin)
}

// releasesOf returns the skill's own releases or, if it has none and a range is asked
// for, the repository's.
func (p *Provider) releasesOf(tip *Snapshot, ref lock.Ref, requirement lock.Requirement) ([]Release, error) {
	refs, err := p.Refs()
	if err != nil {
		return nil, err
	}
	if name := skill.LegalName(ref.Skill); !ref.IsPath() && name != "" && refs.Releases(name) != nil {
		return refs.Releases(name), nil
	}
	offer, err := tip.Find(ref, ".")
	if err != nil && (Pending(err) || requirement == lock.Any) {
		return nil, err
	}
	if err == nil {
		for _, name := range []string{offer.Name, skill.LegalName(tip.folderName(offer.Path))} {
			if name != "" && refs.Releases(name) != nil {
				return refs.Releases(name), nil
			}
		}
	}
	if requirement == lock.Any {
		return nil, nil
	}
	return refs.Releases(""), nil
}

func pinAt(s *Snapshot, ref lock.Ref, tag, branch string) (Pin, error) {
	offer, err := s.Find(ref, ".")
	if err != nil {
		return Pin{}, err
	}
	pin := Pin{Offer: offer, Version: offer.Version, Tag: tag, Branch: branch}
	if name, version := parseTag(tag); version != nil && slices.Contains([]string{"", offer.Name, skill.LegalName(s.folderName(offer.Path))}, name) {
		pin.Version, pin.OwnTag = version.String(), name != ""
	}
	return pin, nil
}

func noVersion(ref lock.Ref, requirement lock.Requirement, releases []Release, tip Pin) error {
	versions := make([]string, len(releases))
	for i, release := range releases {
		versions[i] = release.Version.String()
	}
	detail := "its versions are " + strings.Join(text.Some(versions, 10), ", ")
	if len(releases) == 0 {
		detail = "it has no tags, and declares " + cmp.Or(tip.Version, "no version")
	}
	return fault.New(fault.ResolutionFailed, "no version of %s satisfies %s", ref.Bare(), requirement).
		WithDetails(detail).WithHint("skillmoor add %s", text.Arg(ref.Bare().String()+"@*"))
}
