// Package agent knows where coding agents look for skills.
package agent

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

// Agent is a coding agent.
type Agent struct {
	ID string
	// ProjectDir is its skill folder, from a project's root.
	ProjectDir string
	// globalDir is its user-level skill folder, in a shell's notation. Some agents have none.
	globalDir string
}

// Defaults are the agents of a project that shows no sign of any.
func Defaults() []string { return []string{"claude-code", "universal"} }

// All returns every known agent.
func All() []Agent { return slices.Clone(table) }

// Find returns the agent with the given id.
func Find(id string) (Agent, bool) {
	if i := slices.IndexFunc(table, func(a Agent) bool { return a.ID == id }); i >= 0 {
		return table[i], true
	}
	return Agent{}, false
}

// IDs returns the id of every known agent.
func IDs() []string {
	ids := make([]string, len(table))
	for i, a := range table {
		ids[i] = a.ID
	}
	return ids
}

// Suggest returns a hint for an id that is not known.
func Suggest(id string) string {
	for _, known := range IDs() {
		if slices.Contains(strings.Split(known, "-"), strings.ToLower(id)) {
			return "did you mean " + known + "?"
		}
	}
	return text.Suggest(id, IDs(), "skillmoor help init lists the agents")
}

// GlobalDir returns the agent's user-level skill folder, if it has one.
func (a Agent) GlobalDir(home string) (string, bool) {
	dir := os.Expand(a.globalDir, func(variable string) string {
		name, fallback, _ := strings.Cut(variable, ":-")
		return cmp.Or(os.Getenv(name), fallback)
	})
	if rest, ok := strings.CutPrefix(dir, "~"); ok {
		dir = home + rest
	}
	return filepath.Clean(dir), filepath.IsAbs(dir)
}

// InProject returns the agents whose folders the project at root has, one for each folder.
func InProject(root string) []string {
	// These agents read .agents/skills, but leave their settings in a folder of their own.
	settings := map[string]string{"codex": ".codex", "cursor": ".cursor", "gemini-cli": ".gemini", "opencode": ".opencode"}
	return detect(func(a Agent) (sign, dir string) {
		// A plain skills/ or data/skills/ is more likely the project's own.
		if !strings.HasPrefix(a.ProjectDir, ".") {
			return "", ""
		}
		return filepath.Join(root, cmp.Or(settings[a.ID], path.Dir(a.ProjectDir))), a.ProjectDir
	})
}

// InHome returns the agents whose folders the user has, one for each folder.
func InHome(home string) []string {
	return detect(func(a Agent) (sign, dir string) {
		if dir, ok := a.GlobalDir(home); ok {
			return filepath.Dir(dir), dir
		}
		return "", ""
	})
}

func detect(look func(Agent) (sign, dir string)) []string {
	universal, _ := Find("universal")
	var ids []string
	covered := map[string]bool{}
	for _, a := range append([]Agent{universal}, table...) {
		sign, dir := look(a)
		if info, err := os.Stat(sign); err == nil && info.IsDir() && !covered[dir] {
			ids, covered[dir] = append(ids, a.ID), true
		}
	}
	slices.Sort(ids)
	return ids
}
