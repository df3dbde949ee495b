package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/Masterminds/semver/v3"

	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

// List is a list of strings, which TOML may also give as one string.
type List []string

// UnmarshalTOML implements toml.Unmarshaler.
func (l *List) UnmarshalTOML(value any) error {
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return errors.New("must be a list of strings")
		}
		*l = append(*l, text)
	}
	return nil
}

// UnmarshalTOML reads a dependency as a range, or as a table with git and version.
func (d *Dependency) UnmarshalTOML(value any) error {
	table, ok := value.(map[string]any)
	if !ok {
		table = map[string]any{"version": value}
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		field := map[string]*string{"git": &d.Git, "version": &d.Version}[key]
		text, ok := table[key].(string)
		if field == nil || !ok {
			return errors.New(`must be a range such as "^1", or a table with git and version`)
		}
		*field = text
	}
	return nil
}

// tomlManifest is skill.toml, and Ananke's manifest, which differs in [compatibility]
// and has a [provenance] table.
type tomlManifest struct {
	Skill struct {
		Name, Description, Version, License, Profession string
		Kind                                            Kind
		Tags, Domains, Capabilities                     List
	}
	Dependencies  map[string]Dependency
	Permissions   Permissions
	Compatibility map[string]toml.Primitive
	Inputs        Inputs
	Outputs       Outputs
	Entrypoints   struct{ Instructions string }
}

// readTOML adds to the skill what a TOML manifest says. It wins over SKILL.md.
func (s *Skill) readTOML(file, content string) error {
	invalid := func(line int, format string, args ...any) error {
		return &Problem{Code: "invalid-manifest", File: file, Line: line, Cause: fmt.Sprintf(format, args...)}
	}
	var m tomlManifest
	meta, err := tomldoc.Decode(content, &m)
	if err == nil {
		err = s.Compatibility.readTOML(meta, m.Compatibility)
	}
	if err != nil {
		line, cause := tomldoc.Explain(err)
		return invalid(line, "%s", cause)
	}
	for _, key := range meta.Undecoded() {
		// Provenance is the author's claim; ours comes from git.
		if key[0] != "provenance" && key[0] != "dependencies" {
			s.warn("unknown-key", "%s has the key %s, which skillmoor does not know", file, key)
			s.lapse(content, key, "unknown key %s", key)
			break
		}
	}
	if name := m.Skill.Name; name != "" && (!isLegal(name) || s.DeclaredName != "" && name != s.DeclaredName) {
		s.lapse(content, toml.Key{"skill", "name"}, "the name must be legal, and the same as in %s", Markdown)
	}
	if _, err := semver.StrictNewVersion(m.Skill.Version); err != nil && m.Skill.Version != "" {
		s.lapse(content, toml.Key{"skill", "version"}, "the version must have three numbers, as in 1.2.0")
	}

	if s.Profession = LegalName(m.Skill.Profession); (s.Profession == "") == (m.Skill.Kind == KindContext) {
		s.lapse(content, toml.Key{"skill", "kind"}, "a package of kind context, and no other, names its profession under [skill]")
	}

	s.Manifest = file
	s.DeclaredName = cmp.Or(m.Skill.Name, s.DeclaredName)
	s.Kind = cmp.Or(m.Skill.Kind, KindSkill)
	s.Description = cmp.Or(strings.TrimSpace(m.Skill.Description), s.Description)
	s.Version = cmp.Or(m.Skill.Version, s.Version)
	s.License = cmp.Or(m.Skill.License, s.License)
	s.Tags = union(m.Skill.Tags, s.Tags)
	s.Domains, s.Capabilities = m.Skill.Domains, m.Skill.Capabilities
	if len(m.Dependencies) > 0 {
		doc := tomldoc.Parse(content)
		for name, dependency := range m.Dependencies {
			dependency.Line = doc.Line("dependencies", name)
			m.Dependencies[name] = dependency
		}
	}
	s.Dependencies, s.Permissions, s.Inputs, s.Outputs = m.Dependencies, m.Permissions, m.Inputs, m.Outputs

	if entry := path.Clean(m.Entrypoints.Instructions); entry != "." && !IsMarkdown(entry) {
		s.EntryLine = tomldoc.Line(content, "entrypoints", "instructions")
		if !fs.ValidPath(entry) || strings.Contains(entry, `\`) {
			return invalid(s.EntryLine, "the instructions %q are outside the skill's folder", entry)
		}
		s.Entry = entry
	}
	switch {
	case !slices.Contains(Kinds, s.Kind):
		return invalid(tomldoc.Line(content, "skill", "kind"), "%q is not a kind of package; the kinds are %v", s.Kind, Kinds)
	case s.Kind == KindSkill && s.Entry == "" && file == TOML:
		return invalid(0, "a skill needs a %s; for a package of another kind, set kind under [skill]", Markdown)
	}
	return nil
}

func (s *Skill) lapse(content string, key toml.Key, format string, args ...any) {
	s.Lapses = append(s.Lapses, Finding{Line: tomldoc.Line(content, key...), Message: fmt.Sprintf(format, args...)})
}

func (c *Compatibility) readTOML(meta toml.MetaData, table map[string]toml.Primitive) error {
	ranges := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		var err error
		switch value := table[key]; key {
		case "mcp":
			err = meta.PrimitiveDecode(value, &c.MCP)
		case "platforms":
			err = meta.PrimitiveDecode(value, (*List)(&c.Platforms))
		case "runtimes":
			err = meta.PrimitiveDecode(value, (*List)(&c.Runtimes))
		case "required_tools":
			err = meta.PrimitiveDecode(value, (*List)(&c.RequiredTools))
		case "hosts":
			err = meta.PrimitiveDecode(value, &ranges)
		default: // as Ananke writes it, any other string is a host's range
			var text string
			if meta.PrimitiveDecode(value, &text) == nil {
				ranges[key] = text
			}
		}
		if err != nil {
			return err
		}
	}
	c.Hosts = ranges
	return nil
}

func union(first, second []string) []string {
	return append(slices.Clone(first), slices.DeleteFunc(slices.Clone(second), func(s string) bool { return slices.Contains(first, s) })...)
}
