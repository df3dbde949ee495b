package lock

import (
	"path/filepath"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Manifest is skills.toml: what a project asks for. Change it through Edit.
type Manifest struct {
	// Agents are the agents to install for. It is nil if the file does not say.
	Agents    []string
	Providers map[string]Provider
	// Skills are keyed by the name of the installed folder.
	Skills map[string]Request
	// SchemaDirs are the project's folders whose documents the MCP server hands out.
	SchemaDirs []string
	// PrivateNames must not appear in a lesson for layer 1. It is nil if the file does not say.
	PrivateNames []string
	// Of the Policy, Edit changes only what is Approved.
	Policy Policy

	dir   string
	saved []byte
}

// Provider is a repository that skills may come from.
type Provider struct {
	Source source.Source
	// Branch is the branch to follow in place of the repository's default.
	Branch string
	// Layer is that of its lessons, or zero.
	Layer Layer
}

// Layer is how specific some lessons are.
type Layer int

// The layers, the most general first.
const (
	Community Layer = iota + 1
	Organisation
	Customer
)

// Name returns whose lessons the layer has.
func (l Layer) Name() string {
	return map[Layer]string{Community: "community", Organisation: "organisation", Customer: "customer or project"}[l]
}

// Layers says what they are, for a hint.
const Layers = "1 for the community's lessons, 2 for your organisation's, 3 for a customer's or project's"

// NoLayer returns the error for a provider whose lessons are needed, and that has no layer.
func (m *Manifest) NoLayer(provider string) error {
	return m.ErrorAt([]string{"providers", provider}, "the provider %s has no layer", provider).
		WithHint("skillmoor provider add %s %s --layer N, with %s", provider, text.Arg(m.Providers[provider].Source.URL), Layers)
}

// Request is one entry of [skills]: a ref, or a path to a skill of the project's own.
type Request struct {
	Ref    Ref
	Branch string
	Rev    string
	Path   string
	// Agents replace the project's agents for this skill, unless it is nil.
	Agents []string
	// Inactive keeps the skill locked but out of the agent folders.
	Inactive bool
	// Plugins are the marketplaces' plugins that it was added as a part of.
	Plugins []Ref
	// Grant is what the project lets the skill's scripts do, beyond what the skill declares.
	Grant skill.Permissions
}

// Requirement returns what the request asks of the skill's version.
func (r Request) Requirement() Requirement { return Require(r.Ref.Range, r.Branch, r.Rev) }

// Dir returns the folder that relative paths start from.
func (m *Manifest) Dir() string { return m.dir }

// Bytes returns the file's content.
func (m *Manifest) Bytes() []byte { return m.saved }

// ErrorAt returns a PROJECT_INVALID error at the line of a key.
func (m *Manifest) ErrorAt(key []string, format string, args ...any) *fault.Error {
	return file{ManifestFile, text.Decode(m.saved)}.errorAt(key, format, args...)
}

// PathOf returns the absolute folder of a path skill.
func (m *Manifest) PathOf(r Request) string {
	if dir := filepath.FromSlash(r.Path); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(m.dir, r.Path)
}
