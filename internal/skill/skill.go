// Package skill is the one model of a skill, read from any supported manifest.
//
// Reading is tolerant, because half of real skills break the Agent Skills specification:
// what can be understood is understood, with a warning.
package skill

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

// File names and limits.
const (
	Markdown = "SKILL.md"
	TOML     = "skill.toml"
	ananke   = "ananke-skill.toml"
	// PluginFile makes a skill a plugin of Claude Code.
	PluginFile = ".claude-plugin/plugin.json"

	// MaxManifest is the size limit of a SKILL.md, or of any other manifest.
	MaxManifest    = 4 << 20
	maxFrontmatter = 256 << 10
	maxDescription = 1024
)

// ManifestNames are the files that define an installed package.
var ManifestNames = []string{Markdown, TOML, ananke}

// Kind is the kind of a package.
type Kind string

// The kinds that are treated specially. Kinds lists them all.
const (
	KindSkill      Kind = "skill"
	KindAgent      Kind = "agent"
	KindPromptPack Kind = "prompt-pack"
	KindPolicyPack Kind = "policy-pack"
	KindContext    Kind = "context"
	KindBundle     Kind = "bundle"
)

// Kinds are the kinds of package.
var Kinds = []Kind{KindSkill, KindAgent, KindPromptPack, KindPolicyPack, "evaluator", "workflow", "tool-adapter", KindContext, KindBundle}

// Skill is what a package says about itself.
type Skill struct {
	Name         string // legal, whatever was declared
	DeclaredName string
	Kind         Kind
	Description  string
	Version      string // a label, as written
	License      string
	Tags         []string
	Domains      []string
	Capabilities []string
	Profession   string // of a context package; a legal name
	Internal     bool   // offered only when named
	invocation   Invocation

	Dependencies map[string]Dependency
	Needs        []string // skills that other tools' metadata says it requires
	References   []string // paths in its text that lead out of its folder

	AllowedTools  []string
	Permissions   Permissions
	autorun       []string
	Compatibility Compatibility
	Inputs        Inputs
	Outputs       Outputs

	Manifest  string // the file in its folder that defines it
	Entry     string // the file in its folder that an agent reads first, if any
	EntryLine int    // where its skill.toml names that
	Warnings  []fault.Warning
	// Lapses are what validate refuses in its skill.toml.
	Lapses []Finding
}

// Dependency is another skill that a skill needs.
type Dependency struct {
	Git     string // empty for the same provider
	Version string // a range, or empty
	Line    int    // in the manifest
}

// String returns the range, and the repository if it is another.
func (d Dependency) String() string {
	if d.Git == "" {
		return cmp.Or(d.Version, "*")
	}
	return cmp.Or(d.Version, "*") + " from " + source.RedactURLs(d.Git)
}

// Permissions are what a skill declares that its scripts need.
type Permissions struct {
	Read    List `toml:"filesystem_read" json:"filesystem_read"`
	Write   List `toml:"filesystem_write" json:"filesystem_write"`
	Network List `toml:"network" json:"network"`
	Shell   List `toml:"shell" json:"shell"`
}

// Compatibility is where a skill says that it works.
type Compatibility struct {
	MCP           *bool             `json:"mcp"` // nil if it does not say
	Platforms     []string          `json:"platforms"`
	Runtimes      []string          `json:"runtimes"`
	RequiredTools []string          `json:"required_tools"`
	Hosts         map[string]string `json:"hosts"` // version ranges of host programs
	Note          string            `json:"note,omitempty"`
}

// Inputs are what a skill works on.
type Inputs struct {
	RequiresContext   List `toml:"requires_context" json:"requires_context"`
	AcceptedArtifacts List `toml:"accepted_artifacts" json:"accepted_artifacts"`
}

// Outputs are what a skill produces.
type Outputs struct {
	ExpectedArtifacts List   `toml:"expected_artifacts" json:"expected_artifacts"`
	ResponseStyle     string `toml:"response_style" json:"response_style"`
}

// Problem is why a manifest cannot be read.
type Problem struct {
	Code  string // the kind of problem, such as "unclosed-frontmatter"
	File  string
	Line  int
	Cause string
}

// The Codes of a Problem that is a limit, and of one that is the provider's rather than the file's.
const (
	TooLarge = "too-large"
	Unserved = "lfs-pointer"
)

func (p *Problem) Error() string { return p.Fault().Error() }

// Fault returns the problem as the failure of a command that needed this skill.
func (p *Problem) Fault() *fault.Error {
	code := cmp.Or(map[string]fault.Code{TooLarge: fault.LimitExceeded, Unserved: fault.FetchFailed}[p.Code], fault.ManifestInvalid)
	return fault.New(code, "%s", p.Cause).At(p.File, p.Line)
}

// CheckSize refuses a manifest that is past the limit, before it is read.
func CheckSize(file string, size int64) error {
	if size > MaxManifest {
		return &Problem{Code: TooLarge, File: file, Cause: "the file is larger than the limit of 4 MiB"}
	}
	return nil
}

// IsMarkdown reports whether a file of this name is a SKILL.md, in any letter case.
func IsMarkdown(name string) bool {
	return len(name) == len(Markdown) && strings.EqualFold(name, Markdown)
}

// Defines reports whether a file of this name makes its folder a package.
func Defines(name string) bool { return IsMarkdown(name) || name == TOML || name == ananke }

// Read reads the skill in a folder of the given name. manifests holds the content of each
// of its files for which Defines is true. An error is a *Problem.
func Read(folder string, manifests map[string][]byte) (*Skill, error) {
	s := &Skill{Kind: KindSkill}
	names := slices.Sorted(maps.Keys(manifests)) // SKILL.md sorts before its other spellings
	if i := slices.IndexFunc(names, IsMarkdown); i >= 0 {
		if err := s.readMarkdown(names[i], text.Decode(manifests[names[i]])); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{TOML, ananke} {
		if data, ok := manifests[name]; ok {
			if err := s.readTOML(name, text.Decode(data)); err != nil {
				return nil, err
			}
			break
		}
	}
	s.settle(folder)
	return s, nil
}

// NameMismatch is the code of the warning that a skill is not named like its folder.
const NameMismatch = "name-folder-mismatch"

// settle gives the skill its legal name, and notes what breaks the specification.
func (s *Skill) settle(folder string) {
	s.Name = cmp.Or(LegalName(s.DeclaredName), LegalName(folder), "skill")
	switch {
	case s.DeclaredName == "":
	case s.DeclaredName != s.Name:
		s.warn("name-normalised", "the name %q is not legal, so the skill is called %s", s.DeclaredName, s.Name)
	case s.Name != folder:
		s.warn(NameMismatch, "the skill is named %s, unlike its folder", s.Name)
	}
	if length := utf8.RuneCountInString(s.Description); length > maxDescription {
		s.warn("description-over-1024", "the description has %d characters, and some agents take only %d", length, maxDescription)
	}
}

func (s *Skill) warn(code, format string, args ...any) {
	s.Warnings = append(s.Warnings, fault.Warn(code, format, args...))
}

// Grants returns, sorted, everything that the skill may do without asking. files are the
// paths in its folder.
func (s *Skill) Grants(files []string) []string {
	items := slices.Concat(s.Permissions.Items(), itemsOf("tool:", s.AllowedTools), itemsOf("autorun:", s.autorun))
	if slices.ContainsFunc(files, func(file string) bool { return strings.EqualFold(file, PluginFile) }) {
		items = append(items, "autorun:plugin")
	}
	slices.Sort(items)
	return slices.Compact(items)
}

// Items returns the permissions as the lock lists them.
func (p Permissions) Items() []string {
	return slices.Concat(itemsOf("read:", p.Read), itemsOf("write:", p.Write), itemsOf("network:", p.Network), itemsOf("shell:", p.Shell))
}

// PermissionsIn is the reverse of Items.
func PermissionsIn(items []string) (p Permissions) {
	lists := map[string]*List{"read": &p.Read, "write": &p.Write, "network": &p.Network, "shell": &p.Shell}
	for _, item := range items {
		if kind, value, _ := strings.Cut(item, ":"); lists[kind] != nil {
			*lists[kind] = append(*lists[kind], value)
		}
	}
	return p
}

func itemsOf(prefix string, values []string) (items []string) {
	for _, value := range values { // one item is one line of the permission hash
		items = append(items, prefix+strings.ReplaceAll(value, "\n", " "))
	}
	return items
}
