// Package lock parses, compares and writes a project's two files: skills.toml, which says
// what the project asks for, and skills.lock, which pins what it gets.
package lock

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

// Version is the lock format that this package reads and writes. It covers how every
// value is derived, not only the syntax.
const Version = 1

// Lock is skills.lock. The zero Lock is that of a project which has none yet.
type Lock struct {
	// Skills are keyed by the name of the installed folder.
	Skills map[string]Entry

	saved  []byte           // the file it was read from
	parsed map[string]Entry // what that file said
}

// Entry pins one skill. A skill of the project's own has only a Path, and any Dependencies.
type Entry struct {
	Ref Ref `toml:"ref" json:"ref,omitzero"`
	// Requirement is empty for a skill that is only someone's dependency.
	Requirement Requirement `toml:"requirement" json:"requirement,omitempty"`
	Version     string      `toml:"version" json:"version,omitempty"`
	Source      string      `toml:"source" json:"source,omitempty"`
	Path        string      `toml:"path" json:"path"`
	Tag         string      `toml:"tag" json:"tag,omitempty"`
	Branch      string      `toml:"branch" json:"branch,omitempty"`
	// Revision is the commit, and Tree the git tree of Path in it.
	Revision string       `toml:"revision" json:"revision,omitempty"`
	Tree     string       `toml:"tree" json:"tree,omitempty"`
	Digest   store.Digest `toml:"digest" json:"digest,omitempty"`
	// Dependencies are keys of the lock, each with the range that this skill asks of it.
	Dependencies map[string]Requirement `toml:"dependencies" json:"dependencies"`
	Signer       string                 `toml:"signer" json:"signer,omitempty"`
	Claims
}

// Claims are what the lock tells a reviewer about a skill. They follow from its files
// alone, so they can be checked wherever the files are.
type Claims struct {
	// Kind is empty for a skill.
	Kind           skill.Kind   `toml:"kind" json:"kind,omitempty"`
	License        string       `toml:"license" json:"license,omitempty"`
	Executables    []string     `toml:"executables" json:"executables"`
	Permissions    []string     `toml:"permissions" json:"permissions"`
	PermissionHash store.Digest `toml:"permission_hash" json:"permission_hash,omitempty"`
}

// ClaimsOf returns the claims that are true of a skill with the given files.
func ClaimsOf(s *skill.Skill, files store.Listing) Claims {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	c := Claims{License: s.License, Executables: files.Executables(), Permissions: s.Grants(paths)}
	if s.Kind != skill.KindSkill {
		c.Kind = s.Kind
	}
	if len(c.Permissions) > 0 {
		c.PermissionHash = store.DigestOf([]byte(strings.Join(c.Permissions, "\n") + "\n"))
	}
	return c
}

// Differences describes each way in which the claims are not the true ones.
func (c Claims) Differences(truth Claims) []string {
	var lines []string
	compare := func(key, claimed, actual string) {
		if claimed != actual {
			lines = append(lines, fmt.Sprintf("%s is %s in the lock, but %s in the files", key, claimed, actual))
		}
	}
	compare("kind", tomldoc.String(string(c.Kind)), tomldoc.String(string(truth.Kind)))
	compare("license", tomldoc.String(c.License), tomldoc.String(truth.License))
	compare("executables", tomldoc.Strings(c.Executables), tomldoc.Strings(truth.Executables))
	compare("permissions", tomldoc.Strings(c.Permissions), tomldoc.Strings(truth.Permissions))
	compare("permission_hash", tomldoc.String(string(c.PermissionHash)), tomldoc.String(string(truth.PermissionHash)))
	return lines
}

// IsPath reports whether the entry is a skill of the project's own.
func (e Entry) IsPath() bool { return e.Ref == Ref{} }

// Equal reports whether two entries say the same.
func (e Entry) Equal(other Entry) bool {
	return reflect.DeepEqual(e, other) || e.Digest == other.Digest && slices.Equal(e.fields(), other.fields()) // nil and empty lists are the same
}

// With returns the lock that replaces l and holds the given entries.
func (l *Lock) With(skills map[string]Entry) *Lock {
	return &Lock{Skills: skills, saved: l.saved, parsed: l.parsed}
}

// Bytes returns the file's content. As long as no entry has changed, that is the file it
// was read from, byte for byte.
func (l *Lock) Bytes() []byte {
	if l.parsed != nil && maps.EqualFunc(l.Skills, l.parsed, Entry.Equal) {
		return l.saved
	}
	var b strings.Builder
	fmt.Fprintf(&b, "version = %d\n", Version)
	for _, key := range sortedKeys(l.Skills) {
		fmt.Fprintf(&b, "\n[skills.%s]\n%s\n", tomldoc.Key(key), strings.Join(l.Skills[key].fields(), "\n"))
	}
	return text.SavedLike(l.saved, b.String())
}

func (e Entry) fields() tomldoc.Fields {
	var f, dependencies tomldoc.Fields
	f.Text("ref", e.Ref.String())
	f.Text("kind", string(e.Kind))
	f.Text("requirement", string(e.Requirement))
	f.Text("version", e.Version)
	f.Text("source", e.Source)
	f.Text("path", e.Path)
	f.Text("tag", e.Tag)
	f.Text("branch", e.Branch)
	f.Text("revision", e.Revision)
	f.Text("tree", e.Tree)
	f.Text("digest", string(e.Digest))
	f.Text("license", e.License)
	for _, key := range sortedKeys(e.Dependencies) {
		dependencies.Text(key, string(e.Dependencies[key]))
	}
	if len(dependencies) > 0 {
		f.Raw("dependencies", dependencies.Inline())
	}
	f.List("executables", e.Executables)
	f.List("permissions", e.Permissions)
	f.Text("permission_hash", string(e.PermissionHash))
	f.Text("signer", e.Signer)
	return f
}

// Closure returns some keys, and after them those of all that they depend on, each once.
func (l *Lock) Closure(keys ...string) (all []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(keys); len(queue) > 0; queue = queue[1:] {
		if key := queue[0]; !seen[key] {
			seen[key], all, queue = true, append(all, key), append(queue, sortedKeys(l.Skills[key].Dependencies)...)
		}
	}
	return all
}
