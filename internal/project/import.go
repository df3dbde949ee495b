package project

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/importer"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// ImportOptions are the arguments of Import.
type ImportOptions struct {
	ChangeOptions
	// From is the one tool to import from, or empty for all. Dir is the checkout, for Copilot.
	From importer.Tool
	Dir  string
	// Only and Except choose among the skills, by name.
	Only, Except []string
}

// Imported is the outcome of Import.
type Imported struct {
	Report
	// Files are the other tools', which are left as they are.
	Files    []string           `json:"files"`
	Imported []ImportedSkill    `json:"imported"`
	Skipped  []importer.Skipped `json:"skipped"`
}

// ImportedSkill is one skill that is now skillmoor's.
type ImportedSkill struct {
	Name string        `json:"name"`
	Tool importer.Tool `json:"tool"`
	// MatchedBy is how its revision was found.
	MatchedBy Evidence `json:"matched_by"`
	Active    bool     `json:"active"`
	// Shell is what it was granted.
	Shell []string `json:"shell,omitempty"`
}

// incoming is one skill on its way in.
type incoming struct {
	importer.Skill
	provider string
	folders  []string // where it is installed

	byName   bool // its Path is where its name leads now, so it may have been elsewhere
	evidence Evidence
	request  lock.Request
	entry    lock.Entry
	// skipped is why it is not imported.
	skipped error
}

// Import pins the skills that other installers put here, at the revisions that they really
// installed, and takes over their folders.
func (p *Project) Import(ctx context.Context, options ImportOptions) (*Imported, error) {
	if (options.From == importer.Copilot) != (options.Dir != "") {
		return nil, fault.New(fault.Usage, "a folder goes with --from copilot, and only with that").WithHint("for another project's files, use --project DIR")
	}
	if err := p.open(ctx, access{write: !options.DryRun, optional: true}); err != nil {
		return nil, err
	}
	installed, agents, err := p.installedFolders()
	if err != nil {
		return nil, err
	}
	ts := p.targets("", true)
	found, err := ts.findImports(ctx, options, installed)
	if err != nil {
		return nil, err
	}
	if err := ts.checkSources(ctx, nil); err != nil { // which reads the policy
		return nil, err
	}
	skills, err := ts.gatherImports(ctx, found.Skills, installed, options)
	if err == nil {
		err = ts.checkSources(ctx, nil)
	}
	if err == nil {
		err = ts.pinImports(ctx, skills)
	}
	if err != nil {
		return nil, err
	}
	result := &Imported{Files: found.Files, Skipped: found.Skipped}
	skills = result.sort(skills)
	if len(skills) == 0 {
		result.Locked, result.DryRun = len(p.lock.Skills), options.DryRun
		return result, p.nothingImported(result)
	}
	for _, s := range skills {
		for _, folder := range s.folders {
			found.Agents = append(found.Agents, agents[filepath.Dir(folder)])
		}
	}
	report, err := ts.takeImports(ctx, skills, slices.Compact(slices.Sorted(slices.Values(found.Agents))), options.ChangeOptions)
	if err != nil {
		return nil, err
	}
	result.Report = *report
	return result, nil
}

// installedFolders returns what is in any agent's folder, by name, and an agent for each of those folders.
func (p *Project) installedFolders() (installed map[string][]string, agents map[string]string, err error) {
	installed, agents = map[string][]string{}, map[string]string{}
	for _, id := range slices.Concat([]string{"universal"}, agent.IDs()) {
		a, _ := agent.Find(id)
		dir, err := p.agentFolder(id)
		if err != nil || agents[dir] != "" || !p.options.Global && !strings.HasPrefix(a.ProjectDir, ".") {
			continue
		}
		entries, err := os.ReadDir(dir)
		if agents[dir] = id; err != nil && !absent(err) {
			return nil, nil, err
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !entry.Type().IsRegular() || isLinkStub(path) {
				installed[entry.Name()] = append(installed[entry.Name()], path)
			}
		}
	}
	return installed, agents, nil
}

func (ts *targets) findImports(ctx context.Context, options ImportOptions, installed map[string][]string) (*importer.Found, error) {
	if options.From == importer.Copilot {
		return ts.findInCheckout(ctx, options.Dir)
	}
	place := importer.Place{Global: ts.options.Global, Read: ts.readFile}
	if place.Global {
		place.Read = (&Project{root: ts.home, options: ts.options}).readFile
	}
	for _, name := range sortedKeys(installed) {
		place.Installed = append(place.Installed, installed[name]...)
	}
	copilots, _ := filepath.Glob(filepath.Join(ts.root, ".github", "skills", "*")) // gh skill may have put some there
	place.Installed = append(place.Installed, copilots...)
	found, err := importer.Find(place, options.From)
	if err == nil && len(found.Files)+len(found.Skills) == 0 && len(ts.manifest.Skills) == 0 {
		err = fault.New(fault.Usage, "there is nothing to import%s in %s", strings.TrimSuffix(" from "+string(options.From), " from "), cmp.Or(ts.home, ts.root)).
			WithHint("import reads skills-lock.json, apm.yml, agents.toml, and skills that gh skill installed")
	}
	return found, err
}

// errAlready is why a skill that skillmoor has is not imported again.
var errAlready = errors.New("it is already in " + lock.ManifestFile)

// sort lists the skills that were skipped, and returns the others.
func (r *Imported) sort(skills []*incoming) (pinned []*incoming) {
	places := map[identity]string{}
	for _, s := range skills {
		place := identity{s.provider, cmp.Or(s.request.Path, s.entry.Path)}
		if s.skipped == nil && places[place] != "" {
			s.skipped = errors.New("it is the same skill as " + places[place])
		}
		if s.skipped != nil {
			r.Skipped = append(r.Skipped, importer.Skipped{Name: cmp.Or(s.Name, source.Redact(s.Source)), Tool: s.Tool, Reason: source.RedactURLs(fault.List(s.skipped)[0].Headline())})
			continue
		}
		pinned, places[place] = append(pinned, s), s.Name
		r.Imported = append(r.Imported, ImportedSkill{s.Name, s.Tool, s.evidence, !s.request.Inactive, s.request.Grant.Shell})
	}
	return pinned
}

func (p *Project) nothingImported(r *Imported) error {
	if len(p.manifest.Skills) > 0 && (len(r.Skipped) == 0 || slices.ContainsFunc(r.Skipped, func(s importer.Skipped) bool { return s.Reason == errAlready.Error() })) {
		return nil // it was run before
	}
	failure := fault.New(fault.NotFound, "no skill could be imported").WithHint("skillmoor add SOURCE pins what a provider has now")
	for _, s := range r.Skipped {
		failure.Details = append(failure.Details, s.Name+": "+s.Reason)
	}
	failure.Details = text.Some(failure.Details, 20)
	return failure
}

// takeImports puts pinned skills in the project. agents are those that they are installed for.
func (ts *targets) takeImports(ctx context.Context, skills []*incoming, agents []string, options ChangeOptions) (*Report, error) {
	seeds := map[string]lock.Entry{}
	var keys []string
	m, err := ts.manifest.Edit(func(m *lock.Manifest) {
		if m.Agents == nil {
			m.Agents = ts.firstAgents(agents)
		}
		covered, _ := ts.folders().ofAgents(m.Agents)
		more := slices.DeleteFunc(slices.Clone(agents), func(id string) bool {
			dir, err := ts.agentFolder(id)
			return err != nil || slices.Contains(covered, dir)
		})
		for _, s := range skills {
			if len(more) > 0 {
				s.request.Agents = slices.Sorted(slices.Values(slices.Concat(m.Agents, more)))
			}
			if m.Skills[s.Name], keys = s.request, append(keys, s.Name); s.provider != "" {
				m.Providers[s.provider], seeds[s.Name] = ts.providers[s.provider], s.entry
			}
		}
	})
	if err != nil {
		return nil, err
	}
	r, err := ts.resolve(ctx, m, resolveOptions{seeds: seeds})
	if err != nil {
		return nil, err
	}
	m, l, err := r.result()
	if err != nil {
		return nil, err
	}
	for _, key := range sortedKeys(seeds) {
		if seeds[key].Digest != l.Skills[key].Digest {
			ts.warn(fault.Warn("moved", "%s was %s, but another skill needs it at %s", key, seeds[key].Label(), l.Skills[key].Label()).WithHint("skillmoor why %s", key))
		}
	}
	options.adopt = true
	return ts.change(ctx, m, l, keys, options)
}
