package registry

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

// ignores says what git ignores in a work tree (gitignore(5)). go-git's matcher differs
// from git on ** and on negation, and a file wrongly kept could be someone's secret.
type ignores struct {
	root    string
	mu      sync.Mutex
	rules   map[string][]ignoreRule // by folder, with those of the folders above it first
	tracked func() map[string]bool
}

type ignoreRule struct {
	base, glob       string
	negated, dirOnly bool
}

func newIgnores(root string) *ignores {
	return &ignores{root: root, rules: map[string][]ignoreRule{}, tracked: sync.OnceValue(func() map[string]bool { return trackedPaths(root) })}
}

// match reports whether git ignores a name, given that it does not ignore the folder
// that holds it, except for files that it tracks.
func (g *ignores) match(name string, isDir bool) bool {
	g.mu.Lock()
	rules := g.rulesIn(path.Dir(name))
	g.mu.Unlock()
	for _, rule := range slices.Backward(rules) {
		if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.glob, strings.TrimPrefix(name, rule.base)) {
			if rule.negated {
				return false
			}
			if isDir && g.tracked()[name] { // only the tracked part of it counts
				g.mu.Lock()
				g.rules[name] = []ignoreRule{{glob: "**"}}
				g.mu.Unlock()
			}
			return !g.tracked()[name]
		}
	}
	return false
}

func (g *ignores) rulesIn(dir string) []ignoreRule {
	if rules, ok := g.rules[dir]; ok {
		return rules
	}
	var above []ignoreRule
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

func readRules(file, base string) []ignoreRule {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(file) // like git, go on without a file that cannot be read
	var rules []ignoreRule
	for line := range strings.SplitSeq(text.Decode(data), "\n") {
		if !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{base: base}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") { // everything inside, but not the folder itself
			line += "/*"
		}
		rule.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, rule)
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
