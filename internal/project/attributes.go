package project

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
)

const (
	attributesFile = ".gitattributes"
	blockStart     = "# begin skillmoor: git must not convert the bytes of locked skills"
	blockEnd       = "# end skillmoor"
	keepBytes      = "/** -text -filter -ident !working-tree-encoding"
)

// writeAttributes keeps a block in each agent folder's .gitattributes that names its
// pinned skills. The copy of a path skill is left out: git should treat it like its source.
func (a *applier) writeAttributes() error {
	if a.options.Global {
		return nil
	}
	for dir, steps := range a.plan.byAgentFolder() {
		var rules []string
		for _, s := range steps {
			if s.want != nil && !s.want.entry.IsPath() {
				rules = append(rules, "/"+s.key+keepBytes)
			}
		}
		path := filepath.Join(dir, attributesFile)
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			a.warn(fault.Warn("git-converts", "%s is not a plain file, so git may convert the line ends of committed skills", a.label(path)).
				WithHint("delete it, and run skillmoor install"))
			continue
		}
		old, err := os.ReadFile(path)
		if err != nil && !absent(err) {
			return err
		}
		if err := a.write(path, withBlock(old, rules), rebuildable); err != nil {
			return err
		}
	}
	return nil
}

// withBlock returns the file with skillmoor's block holding the rules, or nil if nothing is left.
func withBlock(file []byte, rules []string) []byte {
	before, rest, marked := strings.Cut(string(file), blockStart)
	if !marked && len(rules) == 0 {
		return file
	}
	newline := "\n"
	if strings.Contains(string(file), "\r\n") {
		newline = "\r\n"
	}
	_, after, closed := strings.Cut(rest, blockEnd)
	if !closed { // someone deleted the end marker; keep whatever is not one of our rules
		for line := range strings.Lines(rest) {
			if !strings.Contains(line, keepBytes) {
				after += line
			}
		}
	}
	after = strings.TrimPrefix(after, newline)
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += newline
	}
	if len(rules) > 0 {
		before += blockStart + newline + strings.Join(rules, newline) + newline + blockEnd + newline
	}
	if before+after == "" {
		return nil
	}
	return []byte(before + after)
}

// marked returns the folders that skillmoor's blocks name, in any agent's folder.
func (f *folders) marked() []string {
	var dirs []string
	seen := map[string]bool{}
	for _, a := range agent.All() {
		path := filepath.Join(f.project.root, a.ProjectDir, attributesFile)
		if f.project.options.Global || seen[path] {
			continue
		}
		seen[path] = true
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, _ := os.ReadFile(path) // a block that cannot be read marks nothing
		for line := range strings.Lines(string(data)) {
			key, _, ours := strings.Cut(strings.TrimPrefix(line, "/"), keepBytes)
			if dir, ok := f.recorded(a.ProjectDir + "/" + key); ours && ok && filepath.Base(dir) == key {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
