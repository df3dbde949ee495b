// Package importer reads what other skill installers have recorded. It contacts nobody, and changes nothing.
package importer

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Tool is an installer.
type Tool string

// The tools. Copilot is no installer, but a checkout of Awesome Copilot.
const (
	Vercel    Tool = "skills"
	APM       Tool = "apm"
	Dotagents Tool = "dotagents"
	GH        Tool = "gh"
	Copilot   Tool = "copilot"
)

// Skill is what a tool says of one skill, or of all those in a place.
type Skill struct {
	Tool Tool
	// Name is its installed folder. It is empty for all the skills Within, less Except.
	Name   string
	Except []string
	// Source is a repository or, if Local, a folder.
	Source string
	Local  bool
	// Path is its folder there. If that is unknown, it is found by name below Within.
	Path, Within string
	// Ref is the branch, tag or commit that was asked for, and Range the versions.
	Ref, Range string
	// Near is the tag that it was taken from, though nobody asked for that one.
	Near string
	// At most one of these says what was installed: a commit, the git tree of the folder, or Vercel's hash of it.
	Commit, Tree, Hash string
}

// Skipped is something that is not imported.
type Skipped struct {
	Name   string `json:"name"`
	Tool   Tool   `json:"tool"`
	Reason string `json:"reason"`
}

// Place is where to look.
type Place struct {
	// Global is set for the user's own skills.
	Global bool
	// Read returns a file of the project or, if Global, of the home folder. It is nil if there is none.
	Read func(name string) ([]byte, error)
	// Installed are the folders in the agents' folders.
	Installed []string
}

// Found is what the tools have recorded.
type Found struct {
	Files   []string
	Skills  []Skill
	Skipped []Skipped
	// Agents are those that the files name.
	Agents []string
}

var readers = []struct {
	tool Tool
	read func(*Found, Place) error
}{{Vercel, (*Found).readVercel}, {APM, (*Found).readAPM}, {Dotagents, (*Found).readDotagents}, {GH, (*Found).readGH}}

// Find reads the records of one tool or, if that is empty, of all.
func Find(place Place, only Tool) (*Found, error) {
	f, known := &Found{}, false
	for _, reader := range readers {
		if only != "" && only != reader.tool {
			continue
		}
		if err := reader.read(f, place); err != nil {
			return nil, err
		}
		known = true
	}
	if !known {
		return nil, fault.New(fault.Usage, "there is no tool %q to import from", only).WithHint("the tools are skills, apm, dotagents, gh and copilot")
	}
	slices.Sort(f.Agents)
	f.Agents = slices.Compact(f.Agents)
	return f, nil
}

// open returns a file's text, and notes that it was found. ok is false if there is none.
func (f *Found) open(place Place, name string) (content string, ok bool, err error) {
	data, err := place.Read(name)
	if data != nil {
		f.Files = append(f.Files, name)
	}
	return text.Decode(data), data != nil, err
}

func (f *Found) skip(tool Tool, name, format string, args ...any) {
	f.Skipped = append(f.Skipped, Skipped{source.Redact(name), tool, source.RedactURLs(fmt.Sprintf(format, args...))})
}

// addAgents notes agents by the short names that the tools give them.
func (f *Found) addAgents(names ...string) {
	for _, name := range names {
		if name == "claude" {
			name = "claude-code"
		}
		if a, known := agent.Find(name); known && a.ProjectDir != ".agents/skills" {
			f.Agents = append(f.Agents, a.ID)
		} else {
			f.Agents = append(f.Agents, "universal")
		}
	}
}

func invalid(file string, line int, format string, args ...any) error {
	return fault.New(fault.ProjectInvalid, format, args...).At(file, line).WithHint("correct it or restore it from git; --from TOOL reads only another tool's files")
}

// folderOf returns the folder for a path that may name the SKILL.md in it.
func folderOf(name string) string {
	if name == "" {
		return ""
	}
	if name = path.Clean(strings.Trim(strings.ReplaceAll(name, `\`, "/"), "/")); skill.IsMarkdown(path.Base(name)) {
		return path.Dir(name)
	}
	return name
}
