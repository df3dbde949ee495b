package skill

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
)

const canarchySchema = "canarchy.skill.v1"

var canarchyRequired = []string{
	"schema_version", "skill.name", "skill.summary", "skill.description", "skill.tags", "provider",
	"provenance.source_ref", "provenance.revision", "provenance.manifest_path", "compatibility.canarchy", "entry.path",
}

// MayBeCanarchy reports whether a file of this name could be a CANarchy manifest.
func MayBeCanarchy(name string) bool {
	return name == "skill.yaml" || strings.HasSuffix(name, ".skill.yaml") || strings.HasSuffix(name, ".skill.yml")
}

// Canarchy is a CANarchy manifest. It may stand anywhere in a repository: the skill is
// the folder of the entry that it names.
type Canarchy struct {
	// Name is the legal name of the skill.
	Name string
	// Entry is the skill's instructions, as a path from the repository's root.
	Entry  string
	fields node
}

// ReadCanarchy reads a manifest. Other tools use the name skill.yaml too, and for their
// files it returns nil. An error is a *Problem, and comes with as much as could be read.
func ReadCanarchy(file string, data []byte) (*Canarchy, error) {
	content := text.Decode(data)
	c := &Canarchy{Name: LegalName(strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "skill"))}
	invalid := func(line int, format string, args ...any) (*Canarchy, error) {
		return c, &Problem{Code: "invalid-manifest", File: file, Line: line, Cause: fmt.Sprintf(format, args...)}
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(content), &doc); err != nil || len(doc.Content) == 0 {
		if !strings.Contains(content, canarchySchema) {
			return nil, nil
		}
		line := 0
		_, _ = fmt.Sscanf(fmt.Sprint(err), "yaml: line %d:", &line) // not every error has one
		return invalid(line, "the manifest is not valid YAML: %v", err)
	}
	c.fields = node{doc.Content[0]}
	schema := c.field("schema_version")
	if !strings.HasPrefix(schema.text(), "canarchy.") && c.field("compatibility.canarchy").Node == nil {
		return nil, nil
	}
	c.Name = cmp.Or(LegalName(c.field("skill.name").text()), c.Name)

	entry := c.field("entry.path")
	if clean := path.Clean(entry.text()); fs.ValidPath(clean) && !strings.Contains(clean, `\`) && clean != "." {
		c.Entry = clean
	}
	for _, key := range canarchyRequired {
		if value := c.field(key); value.text() == "" && (value.Node == nil || value.Kind != yaml.SequenceNode) {
			return invalid(0, "the required field %s is missing", key)
		}
	}
	switch {
	case schema.text() != canarchySchema:
		return invalid(schema.Line, "schema_version is %q, and only %s is known", schema.text(), canarchySchema)
	case c.Entry == "":
		return invalid(entry.Line, "the entry %q is outside the repository", entry.text())
	}
	return c, nil
}

func (c *Canarchy) field(dotted string) node {
	value := c.fields
	for key := range strings.SplitSeq(dotted, ".") {
		value = value.get(key)
	}
	return value
}

// Describe returns the skill that the manifest describes, given what its folder says.
// The manifest may not be installed with the skill, so it adds nothing that the lock
// claims and verify checks: no licence, kind or permission.
func (c *Canarchy) Describe(base Skill, folder string) *Skill {
	s := &base
	s.DeclaredName = c.field("skill.name").text()
	s.Description = c.field("skill.description").text()
	s.Version = cmp.Or(c.field("provenance.version").text(), s.Version)
	s.Tags = union(c.field("skill.tags").words(), s.Tags)
	s.Domains = union(c.field("skill.domains").words(), s.Domains)
	s.Capabilities = union(c.field("skill.capabilities").words(), s.Capabilities)
	s.Compatibility.Hosts = map[string]string{"canarchy": c.field("compatibility.canarchy").text()}
	s.Compatibility.Platforms = c.field("compatibility.platforms").words()
	s.Compatibility.RequiredTools = c.field("required_tools").words()
	if mcp := c.field("compatibility.mcp").text(); mcp != "" {
		s.Compatibility.MCP = new(strings.EqualFold(mcp, "true"))
	}
	s.Inputs = Inputs{c.field("inputs.requires_context").words(), c.field("inputs.accepted_artifacts").words()}
	s.Outputs = Outputs{c.field("outputs.expected_artifacts").words(), c.field("outputs.response_style").text()}
	if s.Entry = path.Base(c.Entry); IsMarkdown(s.Entry) {
		s.Entry = Markdown
	}
	// The manifest supplies the name and description that those warnings were about.
	s.Warnings = slices.DeleteFunc(slices.Clone(s.Warnings), func(w fault.Warning) bool {
		return strings.HasPrefix(w.Code, "name-") || strings.HasPrefix(w.Code, "no-") || strings.HasPrefix(w.Code, "description-")
	})
	s.settle(folder)
	return s
}
