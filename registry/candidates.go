package registry

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/resolver"
)

// Candidate is a commit that a skill could be pinned to.
type Candidate struct {
	resolver.Candidate
	Commit      plumbing.Hash
	Tag, Branch string
	// OwnTag reports whether Tag is the skill's own rather than the repository's.
	OwnTag bool
	// Tagged reports whether Version is a tag's, rather than a label that the skill declares.
	Tagged bool
	// Notice is what the provider says of that version. What it says of a digest shows on Load.
	Notice Notice
}

// Family is the tags, or the branch, that a skill's versions come from.
type Family int

// The families.
const (
	// BestFamily is the skill's own tags if it has any, and else the branch and the repository's tags.
	BestFamily Family = iota
	// RepositoryFamily is the branch and the repository's tags, even if the skill now has its own.
	RepositoryFamily
	// LabelFamily is the branch with the version that the skill declares, even if there are tags now.
	LabelFamily
)

// FamilyOf returns the family that a locked skill stays with. versioned is as for LockedCandidate.
func FamilyOf(entry lock.Entry, versioned bool) Family {
	name, version := ParseTag(entry.Tag)
	switch {
	case entry.Branch != "" && versioned:
		return LabelFamily
	case entry.Branch != "" || version != nil && name == "":
		return RepositoryFamily
	}
	return BestFamily
}

// Candidates returns, the best first, what a requirement leaves to choose from. A range
// narrows nothing here: that is the solver's job.
func (t Track) Candidates(requirement lock.Requirement, family Family) ([]Candidate, error) {
	if requirement.Holds() {
		held, err := t.held(requirement)
		return []Candidate{held}, err
	}
	names, _, err := t.Names()
	if err != nil {
		return nil, err
	}
	refs, _ := t.Provider.Refs() // Names has had both
	notices, _ := t.Provider.Notices(t.Followed)

	releases, own := releasesOf(refs, names)
	if own && family != BestFamily {
		releases, own = refs.Releases(""), false
	}
	var candidates []Candidate
	for _, r := range releases {
		c := Candidate{Commit: r.Commit, Tag: r.Tag, OwnTag: own, Tagged: true, Notice: notices.About(names, r.Version.String(), "")}
		// With no range, a skill that has no tags of its own follows the branch.
		c.Candidate = resolver.Candidate{Label: r.Version.String(), Version: r.Version, OnRequest: !own || r.Version.Prerelease() != "", Excluded: c.Notice.exclusion()}
		candidates = append(candidates, c)
	}
	if slices.ContainsFunc(candidates, func(c Candidate) bool { return !c.OnRequest }) || len(refs.Branches) == 0 && len(candidates) > 0 {
		return candidates, nil
	}
	tip, err := t.tip(len(releases) == 0 || family == LabelFamily)
	return append([]Candidate{tip}, candidates...), err
}

// releasesOf returns a skill's own releases under any of its names, or else the repository's.
func releasesOf(refs *Refs, names []string) (releases []Release, own bool) {
	for _, name := range names {
		releases = append(releases, refs.Releases(name)...)
	}
	if len(releases) == 0 {
		return refs.Releases(""), false
	}
	slices.SortStableFunc(releases, func(a, b Release) int { return b.Version.Compare(a.Version) })
	return slices.CompactFunc(releases, func(a, b Release) bool { return a.Version.Equal(b.Version) }), true
}

func (n Notice) exclusion() string {
	if !n.Withdrawn() {
		return ""
	}
	return "it was " + n.String()
}

// tip returns the tip of the followed branch. If labelled, the version that the skill
// declares there counts as its version.
func (t Track) tip(labelled bool) (Candidate, error) {
	snapshot, branch, err := t.Provider.Branch(t.Followed)
	if err != nil {
		return Candidate{}, err
	}
	c := Candidate{Commit: snapshot.Revision, Branch: branch}
	if c.Label = branch; !labelled {
		return c, nil
	}
	offer, err := t.Locate(snapshot)
	// A skill that is not there must fail for that, and not for lacking a version.
	if c.Overrides = err != nil; err == nil {
		if c.Version, _ = semver.NewVersion(offer.Version); c.Version != nil {
			c.Label = offer.Version + " (" + branch + ")"
		}
	}
	return c, onlyPending(err) // Load reports the rest
}

// held returns the one candidate of a skill that is held to a branch or a rev.
func (t Track) held(requirement lock.Requirement) (c Candidate, err error) {
	if branch, onBranch := requirement.Branch(); onBranch {
		var tip *Snapshot
		if tip, c.Branch, err = t.Provider.Branch(branch); err != nil {
			return c, err
		}
		c.Commit = tip.Revision
	} else {
		rev, _ := requirement.Rev()
		if c.Commit, c.Tag, err = t.Provider.Revision(rev); err != nil {
			return c, err
		}
	}
	return t.At(c.Commit, c.Tag, c.Branch)
}

// At returns the candidate for the skill at a commit, which the tag or branch led to. Its
// version is that of a tag there, or else the one that it declares.
func (t Track) At(commit plumbing.Hash, tag, branch string) (Candidate, error) {
	c := Candidate{Commit: commit, Tag: tag, Branch: branch}
	c.Label = cmp.Or(tag, branch, commit.String()[:7])
	offer, err := t.Locate(t.Provider.Snapshot(commit))
	if err != nil {
		return c, onlyPending(err) // Load reports the rest
	}
	refs, err := t.Provider.Refs()
	if err != nil {
		return c, err
	}
	releases, own := releasesOf(refs, append(t.KnownNames(), offer.names()...))
	i := slices.IndexFunc(releases, func(r Release) bool { return r.Commit == commit && r.Tag == tag })
	if i < 0 {
		i = slices.IndexFunc(releases, func(r Release) bool { return r.Commit == commit })
	}
	if i >= 0 {
		c.Version, c.Tagged, c.OwnTag = releases[i].Version, true, own && releases[i].Tag == tag
	} else {
		c.Version, _ = semver.NewVersion(offer.Version)
	}
	if c.Version != nil && !c.OwnTag {
		c.Label = c.Version.Original() + " (" + c.Label + ")"
	}
	return c, nil
}

// LockedCandidate returns the candidate that a lock entry is. It fetches nothing. versioned
// says that the entry's version counts even if it is not its tag's.
func LockedCandidate(entry lock.Entry, versioned bool) Candidate {
	c := Candidate{Commit: plumbing.NewHash(entry.Revision), Tag: entry.Tag, Branch: entry.Branch}
	name, version := versionTagOf(entry)
	if c.Label = entry.Label(); version != nil {
		c.Label, c.Version, c.Tagged, c.OwnTag = entry.Version, version, true, name != ""
	} else if versioned {
		c.Version, _ = semver.NewVersion(entry.Version)
	}
	return c
}
