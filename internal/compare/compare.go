// Package compare says what changed between two versions of a skill, and how large a
// version bump that implies.
package compare

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/Masterminds/semver/v3"
	"github.com/aymanbagabas/go-udiff"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// Bump is how much of a version number a change calls for changing.
type Bump int

// The bumps, from the smallest.
const (
	None Bump = iota
	Patch
	Minor
	Major
)

func (b Bump) String() string { return []string{"none", "patch", "minor", "major"}[b] }

// MarshalText implements encoding.TextMarshaler.
func (b Bump) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// Next returns the lowest version after v that is a large enough step. Below 1.0.0 the
// numbers count from the second, as they do for ^.
func (b Bump) Next(v *semver.Version) semver.Version {
	if v.Major() == 0 {
		b--
	}
	switch b {
	case Major:
		return v.IncMajor()
	case Minor:
		return v.IncMinor()
	default:
		return v.IncPatch()
	}
}

// Side is one version of a skill. The zero Side is a skill that is not there.
type Side struct {
	Skill *skill.Skill
	Files store.Listing
	// Read returns a file's content, or nil if it is too large to show.
	Read func(path string) ([]byte, error)
}

// Changes are the differences between two versions.
type Changes struct {
	Bump Bump `json:"bump"`
	// Reasons are why the bump is that large.
	Reasons []string `json:"reasons"`
	// Widened is what the skill may now do that it could not.
	Widened      []string `json:"widened"`
	Permissions  Items    `json:"permissions"`
	Executables  Items    `json:"executables"`
	Capabilities Items    `json:"capabilities"`
	Inputs       Items    `json:"inputs"`
	Outputs      Items    `json:"outputs"`
	Dependencies Items    `json:"dependencies"`
	License      Items    `json:"license"`
	Kind         Items    `json:"kind"`
	Files        []File   `json:"files"`
}

// Items is how a list changed.
type Items struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
}

// Aspect is one of the lists in Changes, with its name.
type Aspect struct {
	Name string
	Items
}

// Aspects returns the lists that changed.
func (c *Changes) Aspects() []Aspect {
	all := []Aspect{
		{"permissions", c.Permissions}, {"executables", c.Executables}, {"capabilities", c.Capabilities}, {"inputs", c.Inputs},
		{"outputs", c.Outputs}, {"dependencies", c.Dependencies}, {"license", c.License}, {"kind", c.Kind},
	}
	return slices.DeleteFunc(all, func(a Aspect) bool { return len(a.Added)+len(a.Removed) == 0 })
}

// File is one file that differs.
type File struct {
	Path   string `json:"path"`
	Change string `json:"change"` // added, removed, edited or mode-changed
	// Patch is a unified diff. It is empty for a file that is binary or very large.
	Patch string `json:"patch"`
}

// Sides compares two versions of a skill.
func Sides(before, after Side) (*Changes, error) {
	a, b := cmp.Or(before.Skill, &skill.Skill{}), cmp.Or(after.Skill, &skill.Skill{})
	was, is := lock.ClaimsOf(a, before.Files), lock.ClaimsOf(b, after.Files)
	c := &Changes{
		Widened:      Widened(was, is),
		Permissions:  items(was.Permissions, is.Permissions),
		Executables:  items(was.Executables, is.Executables),
		Capabilities: items(a.Capabilities, b.Capabilities),
		Inputs:       items(inputsOf(a), inputsOf(b)),
		Outputs:      items(outputsOf(a), outputsOf(b)),
		Dependencies: items(dependenciesOf(a), dependenciesOf(b)),
		License:      items([]string{a.License}, []string{b.License}),
		Kind:         items([]string{string(was.Kind)}, []string{string(is.Kind)}),
	}
	var err error
	c.Files, err = files(before, after)
	c.judge()
	return c, err
}

func items(before, after []string) Items {
	only := func(these, notThose []string) []string {
		return slices.DeleteFunc(slices.Clone(these), func(item string) bool { return item == "" || slices.Contains(notThose, item) })
	}
	return Items{only(after, before), only(before, after)}
}

const (
	contextPrefix  = "context:"
	artifactPrefix = "artifact:"
)

func prefixed(prefix string, list []string) []string {
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = prefix + item
	}
	return items
}

func inputsOf(s *skill.Skill) []string {
	return slices.Concat(prefixed(contextPrefix, s.Inputs.RequiresContext), prefixed(artifactPrefix, s.Inputs.AcceptedArtifacts))
}

func outputsOf(s *skill.Skill) []string {
	outputs := prefixed(artifactPrefix, s.Outputs.ExpectedArtifacts)
	if s.Outputs.ResponseStyle != "" {
		outputs = append(outputs, "style:"+s.Outputs.ResponseStyle)
	}
	return outputs
}

func dependenciesOf(s *skill.Skill) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(s.Dependencies)) {
		list = append(list, name+" "+s.Dependencies[name].String())
	}
	return list
}

// judge sets the bump: major for what can break or surprise a user, minor for what is
// new, and patch for any other change.
func (c *Changes) judge() {
	call := func(bump Bump, what string, items []string, prefix string) {
		items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !strings.HasPrefix(item, prefix) })
		if len(items) > 0 && bump >= c.Bump {
			c.Bump, c.Reasons = bump, append(c.Reasons, what+" "+strings.Join(items, ", "))
		}
	}
	call(Major, "it gains", c.Widened, "")
	call(Major, "it loses the capability", c.Capabilities.Removed, "")
	call(Major, "it now requires", c.Inputs.Added, contextPrefix)
	call(Major, "it no longer accepts", c.Inputs.Removed, artifactPrefix)
	call(Major, "it no longer produces", c.Outputs.Removed, artifactPrefix)
	call(Major, "its kind changes:", slices.Concat(c.Kind.Removed, c.Kind.Added), "")
	call(Minor, "it gains the capability", c.Capabilities.Added, "")
	call(Minor, "it now accepts", c.Inputs.Added, artifactPrefix)
	call(Minor, "it now produces", c.Outputs.Added, artifactPrefix)
	call(Minor, "it gains the executable", c.Executables.Added, "")
	call(Minor, "its dependencies change:", slices.Concat(c.Dependencies.Removed, c.Dependencies.Added), "")
	call(Minor, "its licence changes:", slices.Concat(c.License.Removed, c.License.Added), "")
	if c.Bump == None && len(c.Files) > 0 {
		c.Bump, c.Reasons = Patch, []string{"its files change"}
	}
}

func files(before, after Side) ([]File, error) {
	type pair struct{ was, is *store.File }
	pairs := map[string]pair{}
	for _, f := range before.Files {
		pairs[f.Path] = pair{was: &f}
	}
	for _, f := range after.Files {
		pairs[f.Path] = pair{pairs[f.Path].was, &f}
	}
	var changed []File
	for _, path := range slices.Sorted(maps.Keys(pairs)) {
		file, p := File{Path: path, Change: "edited"}, pairs[path]
		switch {
		case p.was == nil:
			file.Change = "added"
		case p.is == nil:
			file.Change = "removed"
		case *p.was == *p.is:
			continue
		case p.was.Sum == p.is.Sum:
			file.Change = "mode-changed"
		}
		old, oldOK, oldErr := before.text(p.was)
		fresh, freshOK, freshErr := after.text(p.is)
		if err := cmp.Or(oldErr, freshErr); err != nil {
			return nil, err
		}
		if oldOK && freshOK {
			file.Patch = udiff.Unified("a/"+path, "b/"+path, old, fresh)
		}
		changed = append(changed, file)
	}
	return changed, nil
}

// text returns a file's content if that can be shown. Markdown always can: an agent
// reads it whatever bytes it has, so none of them may hide it from the reviewer.
func (s Side) text(f *store.File) (content string, ok bool, err error) {
	if f == nil {
		return "", true, nil
	}
	data, err := s.Read(f.Path)
	return string(data), data != nil && (strings.HasSuffix(f.Path, ".md") || utf8.Valid(data) && bytes.IndexByte(data, 0) < 0), err
}
