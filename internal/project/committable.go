package project

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/gitignore"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
)

// checkCommittable warns where git would drop or convert the files of a skill's folder, so
// that a teammate's clone would not verify. In the usual case it runs no git: that is
// asked only to confirm a suspicion.
func (p *Project) checkCommittable(ctx context.Context, steps []*step) []fault.Warning {
	_, shared, inGit := gitfetch.GitDirs(p.repo)
	if !inGit || p.options.Global || len(steps) == 0 {
		return nil
	}
	base, _ := filepath.Rel(p.repo, p.root) // one is inside the other
	g := gitView{project: p, base: filepath.ToSlash(base), rules: gitignore.For(p.repo), keepsModes: true}
	if data, err := os.ReadFile(filepath.Join(shared, "config")); err == nil {
		settings := config.New()
		_ = config.NewDecoder(bytes.NewReader(data)).Decode(settings) // git itself reports a broken file
		g.keepsModes = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(settings.Section("core").Option("filemode")))
	}
	_, err := os.Stat(filepath.Join(shared, "info", "attributes"))
	g.overridden = err == nil
	g.modes = sync.OnceValue(func() map[string]string { return p.indexModes(ctx, steps) })

	warnings, _ := registry.Each(ctx, steps, func(s *step) ([]fault.Warning, error) {
		paths := s.paths(s.expected())
		// A team that ignores the whole folder installs it instead.
		if g.excluded(s.label, true) || !slices.ContainsFunc(paths, func(name string) bool { return !g.excluded(name, false) }) {
			return nil, nil
		}
		return slices.Concat(g.dropped(s, paths), g.lostModes(s), g.converted(ctx, s, paths)), nil
	})
	return slices.Concat(warnings...)
}

// indexModes returns the mode of each file that git tracks in the steps' agent folders.
func (p *Project) indexModes(ctx context.Context, steps []*step) map[string]string {
	args := []string{"ls-files", "--stage", "-z", "--"}
	for _, s := range steps {
		if dir := path.Dir(s.label); !slices.Contains(args, dir) {
			args = append(args, dir)
		}
	}
	modes := map[string]string{}
	for _, line := range p.git(ctx, nil, args...) {
		_, name, _ := strings.Cut(line, "\t")
		modes[name], _, _ = strings.Cut(line, " ")
	}
	return modes
}

// expected returns the files that belong in the step's folder, as far as they are known.
func (s *step) expected() store.Listing {
	if s.written != nil {
		return s.written
	}
	if s.state == Installed {
		return slices.Clone(s.found)
	}
	return withoutBytecode(slices.Clone(s.found))
}

func (s *step) paths(files store.Listing) []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = s.label + "/" + f.Path
	}
	return paths
}

// git asks git something that is only a refinement. Without git, nothing is committed here.
func (p *Project) git(ctx context.Context, input []string, args ...string) []string {
	fields, _ := gitcmd.In(p.root).Fields(ctx, input, args...)
	return fields
}

// gitView is what git makes of the files in the agent folders.
type gitView struct {
	project    *Project
	base       string // the project's folder, from the repository's root
	rules      *gitignore.Rules
	modes      func() map[string]string
	keepsModes bool
	overridden bool // .git/info/attributes exists, and outranks skillmoor's block
}

func (g gitView) excluded(label string, isDir bool) bool {
	if g.base != "." {
		label = path.Join(g.base, label)
	}
	return g.rules.Excluded(label, isDir, ".")
}

func (g gitView) args(names []string) string {
	args := make([]string, len(names))
	for i, name := range names {
		args[i] = text.Arg(g.project.typed(filepath.Join(g.project.root, name)))
	}
	return strings.Join(args, " ")
}

func (g gitView) dropped(s *step, paths []string) []fault.Warning {
	names := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !g.excluded(name, false) || g.modes()[name] != "" })
	if len(names) == 0 {
		return nil
	}
	return []fault.Warning{fault.Warn("git-ignores", "git ignores %s, so a commit of %s would be incomplete", strings.Join(text.Some(names, 3), ", "), s.key).
		WithHint("git add --force %s", g.args([]string{s.label}))}
}

func (g gitView) lostModes(s *step) []fault.Warning {
	if g.keepsModes && s.state != Drifted { // git takes the mode from the disk, where it is right
		return nil
	}
	var names []string
	for _, file := range s.want.Executables {
		if name := s.label + "/" + file; g.modes()[name] == "100644" || g.modes()[name] == "" && !g.keepsModes {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []fault.Warning{fault.Warn("git-modes", "git does not record %s as executable", strings.Join(text.Some(names, 3), ", ")).
		WithHint("git add --chmod=+x %s", g.args(names))}
}

func (g gitView) converted(ctx context.Context, s *step, paths []string) []fault.Warning {
	ownRules := slices.ContainsFunc(paths, func(name string) bool { return path.Base(name) == attributesFile })
	if s.want.local != nil || !ownRules && !g.overridden {
		return nil
	}
	var names []string
	for answer := range slices.Chunk(g.project.git(ctx, paths, "check-attr", "--stdin", "-z", "text", "filter", "ident", "working-tree-encoding"), 3) {
		if len(answer) == 3 && answer[2] != "unset" && answer[2] != "unspecified" {
			names = append(names, answer[0])
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []fault.Warning{fault.Warn("git-converts", "attributes that outrank skillmoor's let git convert %s", strings.Join(text.Some(slices.Compact(names), 3), ", ")).
		WithHint("do not commit this skill: add /%s/ to .gitignore, and let skillmoor install restore it", s.label)}
}
