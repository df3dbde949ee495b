// Package gitignore says what git ignores in a work tree (gitignore(5)), without running git.
// go-git's matcher differs from git on ** and on negation, and a file wrongly kept could
// be someone's secret.
package gitignore

import (
	"bufio"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Rules are the ignore rules of one work tree. They are safe for concurrent use.
type Rules struct {
	root    string
	tracked func() map[string]bool

	mu    sync.Mutex
	rules map[string][]rule // by folder, with those of the folders above it first
}

type rule struct {
	base, glob       string
	negated, dirOnly bool
}

// For returns the rules of the work tree at root, which need not be a repository yet.
func For(root string) *Rules {
	return &Rules{root: root, rules: map[string][]rule{}, tracked: sync.OnceValue(func() map[string]bool { return trackedPaths(root) })}
}

// Ignored reports whether git ignores a path from the root: a rule excludes it, or a
// folder above it, and it is not tracked. The rules on kept, a folder, and on the folders
// above that do not count.
func (g *Rules) Ignored(name string, isDir bool, kept string) bool {
	return g.Excluded(name, isDir, kept) && !g.tracked()[name]
}

// Excluded is Ignored without regard to what is tracked, which takes reading the index.
func (g *Rules) Excluded(name string, isDir bool, kept string) bool {
	for ; name != "." && !strings.HasPrefix(kept+"/", name+"/"); name, isDir = path.Dir(name), true {
		if g.match(name, isDir) {
			return true
		}
	}
	return false
}

func (g *Rules) match(name string, isDir bool) bool {
	g.mu.Lock()
	rules := g.rulesIn(path.Dir(name))
	g.mu.Unlock()
	for _, r := range slices.Backward(rules) {
		if (isDir || !r.dirOnly) && r.matches(strings.TrimPrefix(name, r.base)) {
			return !r.negated
		}
	}
	return false
}

func (r rule) matches(name string) bool {
	if anywhere, ok := strings.CutPrefix(r.glob, "**/"); ok && !strings.Contains(anywhere, "/") {
		return doublestar.MatchUnvalidated(anywhere, path.Base(name)) // the same, and much faster
	}
	return doublestar.MatchUnvalidated(r.glob, name)
}

func (g *Rules) rulesIn(dir string) []rule {
	if rules, ok := g.rules[dir]; ok {
		return rules
	}
	var above []rule
	base := ""
	if dir != "." {
		above, base = g.rulesIn(path.Dir(dir)), dir+"/"
	} else if _, shared, ok := gitfetch.GitDirs(g.root); ok {
		above = append(readRules(userExcludes(), ""), readRules(filepath.Join(shared, "info", "exclude"), "")...)
	}
	g.rules[dir] = slices.Concat(above, readRules(filepath.Join(g.root, dir, ".gitignore"), base))
	return g.rules[dir]
}

// userExcludes returns the file that core.excludesFile names, or its default.
func userExcludes() string {
	home, _ := os.UserHomeDir()
	if user, err := config.LoadConfig(config.GlobalScope); err == nil {
		if file := user.Raw.Section("core").Option("excludesfile"); strings.HasPrefix(file, "~/") {
			return filepath.Join(home, file[1:])
		} else if file != "" {
			return file
		}
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", "ignore")
	}
	return filepath.Join(home, ".config", "git", "ignore")
}

func readRules(file, base string) []rule {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(file) // like git, go on without a file that cannot be read
	var rules []rule
	for line := range strings.SplitSeq(text.Decode(data), "\n") {
		if !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		r := rule{base: base}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") { // everything inside, but not the folder itself
			line += "/*"
		}
		r.glob = strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "{", `\{`), "}", `\}`)
		rules = append(rules, r)
	}
	return rules
}

// trackedPaths returns the files in git's index, and the folders that hold them.
func trackedPaths(root string) map[string]bool {
	own, _, _ := gitfetch.GitDirs(root)
	file, err := os.Open(filepath.Join(own, "index"))
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	var idx index.Index
	_ = index.NewDecoder(bufio.NewReader(file)).Decode(&idx) // the entries precede any extension it does not know
	tracked := map[string]bool{}
	for _, entry := range idx.Entries {
		for name := entry.Name; name != "." && name != "/" && !tracked[name]; name = path.Dir(name) {
			tracked[name] = true
		}
	}
	return tracked
}
