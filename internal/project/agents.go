package project

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
)

// packagesDir holds the packages that are not skills.
const packagesDir = ".agents/packages"

// parseAgents checks the agents given on the command line, and sorts them.
func (p *Project) parseAgents(given []string) ([]string, error) {
	var ids []string
	for _, id := range strings.FieldsFunc(strings.Join(given, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		if _, known := agent.Find(id); !known {
			return nil, fault.New(fault.Usage, "unknown agent %q", id).WithHint("%s", agent.Suggest(id))
		}
		if _, err := p.agentFolder(id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// firstAgents returns the agents to record in a manifest that names none. This is the
// only time that the machine has a say.
func (p *Project) firstAgents(given []string) []string {
	switch {
	case len(given) > 0:
		return given
	case len(p.lock.Skills) > 0: // they were installed for the default agents
	case p.options.Global:
		given = agent.InHome(p.home)
	default:
		given = agent.InProject(p.root)
	}
	if len(given) == 0 {
		return agent.Defaults()
	}
	return given
}

func agentsOf(m *lock.Manifest, request lock.Request) []string {
	switch {
	case request.Agents != nil:
		return request.Agents
	case m.Agents != nil:
		return m.Agents
	}
	return agent.Defaults()
}

// agentFolder returns the real path of an agent's skill folder.
func (p *Project) agentFolder(id string) (string, error) {
	a, _ := agent.Find(id)
	if !p.options.Global {
		return p.inside(a.ProjectDir)
	}
	dir, ok := a.GlobalDir(p.home)
	if !ok {
		return "", fault.New(fault.Usage, "%s has no user-level skill folder", id).WithHint("install for it in a project, without --global")
	}
	return realPath(dir)
}

func (p *Project) packagesFolder() (string, error) {
	if p.options.Global {
		return realPath(filepath.Join(p.home, packagesDir))
	}
	return p.inside(packagesDir)
}

// folders finds the real folders that skills go to. Agents may share one, by name or
// through a symlink.
type folders struct {
	project *Project
	byAgent map[string]string
}

func (p *Project) folders() *folders { return &folders{p, map[string]string{}} }

// ofAgents returns the distinct folders of some agents.
func (f *folders) ofAgents(ids []string) ([]string, error) {
	var dirs []string
	for _, id := range ids {
		if f.byAgent[id] == "" {
			dir, err := f.project.agentFolder(id)
			if err != nil {
				return nil, err
			}
			f.byAgent[id] = dir
		}
		if !slices.Contains(dirs, f.byAgent[id]) {
			dirs = append(dirs, f.byAgent[id])
		}
	}
	return dirs, nil
}

// of returns the folders that hold a copy of a package for some agents.
func (f *folders) of(agents []string, claims lock.Claims) ([]string, error) {
	if claims.Kind != "" && agents != nil {
		dir, err := f.project.packagesFolder()
		return []string{dir}, err
	}
	return f.ofAgents(agents)
}

// recorded returns the real path of a folder in the ownership record. The record could
// have been committed by a stranger, so only a place directly in an agent folder counts.
func (f *folders) recorded(label string) (string, bool) {
	p := f.project
	path := filepath.FromSlash(label)
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.root, path)
	}
	parent, err := realPath(filepath.Dir(path))
	if err != nil || !lock.ValidKey(filepath.Base(path)) {
		return "", false
	}
	path = filepath.Join(parent, filepath.Base(path))
	if packages, err := p.packagesFolder(); p.options.Global || err == nil && parent == packages {
		return path, true
	}
	return path, slices.ContainsFunc(agent.All(), func(a agent.Agent) bool {
		dirs, err := f.ofAgents([]string{a.ID})
		return err == nil && dirs[0] == parent
	})
}
