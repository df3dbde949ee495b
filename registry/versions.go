package registry

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/skill"

	"github.com/skillmoor/skillmoor/internal/text"
)

// Release is a version that a tag gives a skill.
type Release struct {
	Version *semver.Version
	Tag     string
	Commit  plumbing.Hash
}

// tagIndex holds releases, newest first, by the legal name of the skill that the tag is
// for. Those of the whole repository are under "".
type tagIndex map[string][]Release

var versionTag = text.Pattern(`^(?:(.+?)(?:--v|-v|/v|@v?)|v?)(\d+\.\d+\.\d+(?:[-+].*)?)$`)

// ParseTag returns the legal name of the skill that a tag is for, which is empty for the
// whole repository, and the version. That is nil if the tag names none.
func ParseTag(tag string) (name string, version *semver.Version) {
	m := versionTag().FindStringSubmatch(tag)
	if m == nil || m[1] != "" && skill.LegalName(m[1]) == "" {
		return "", nil
	}
	version, err := semver.StrictNewVersion(m[2])
	if err != nil {
		return "", nil
	}
	return skill.LegalName(m[1]), version
}

func indexTags(tags map[string]plumbing.Hash) tagIndex {
	index := tagIndex{}
	for tag, commit := range tags {
		if name, version := ParseTag(tag); version != nil {
			index[name] = append(index[name], Release{version, tag, commit})
		}
	}
	for name, releases := range index {
		slices.SortFunc(releases, func(a, b Release) int { return cmp.Or(b.Version.Compare(a.Version), cmp.Compare(a.Tag, b.Tag)) })
		index[name] = slices.CompactFunc(releases, func(a, b Release) bool { return a.Version.Equal(b.Version) })
	}
	return index
}

// Releases returns, newest first, the versions that a skill's own tags give it.
// With an empty name, it returns those of the whole repository.
func (r *Refs) Releases(name string) []Release { return r.versions()[name] }
