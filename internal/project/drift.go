package project

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/store"
)

// FileChange is one way in which a folder differs from the lock.
type FileChange struct {
	Path   string `json:"path"`
	Change string `json:"change"`
	// LineEnds is set when the file is edited in nothing but its line ends.
	LineEnds bool `json:"line_ends,omitempty"`
}

// The kinds of FileChange.
const (
	fileEdited  = "edited"
	fileAdded   = "added"
	fileMissing = "missing"
	fileMode    = "mode-changed"
)

// changes names the files in which a step's folder differs from the original, which is
// nil if the cache does not have it. It then names what the lock alone gives away.
func (s *step) changes(original store.Listing) []FileChange {
	if original == nil && s.want != nil {
		original = s.want.deduce(s.dir, s.found)
	}
	if original == nil || s.found == nil {
		return nil
	}
	before := make(map[string]store.File, len(original))
	for _, f := range original {
		before[f.Path] = f
	}
	var changes []FileChange
	for _, f := range s.found {
		was, existed := before[f.Path]
		delete(before, f.Path)
		switch {
		case !existed:
			changes = append(changes, FileChange{Path: f.Path, Change: fileAdded})
		case was.Sum != f.Sum:
			lf, crlf := lineEndSums(s.dir, f)
			changes = append(changes, FileChange{f.Path, fileEdited, was.Sum == lf || was.Sum == crlf})
		case was.Executable != f.Executable && store.HasExecutableBit:
			changes = append(changes, FileChange{Path: f.Path, Change: fileMode})
		}
	}
	for path := range before {
		changes = append(changes, FileChange{Path: path, Change: fileMissing})
	}
	slices.SortFunc(changes, func(a, b FileChange) int { return cmp.Compare(a.Path, b.Path) })
	return changes
}

// deduce returns the original listing if undoing the usual accidents (modes, bytecode,
// CRLF) leads back to the digest.
func (c content) deduce(dir string, found store.Listing) store.Listing {
	files := found.WithExecutables(c.Executables)
	if files.Digest() != c.Digest {
		files = withoutBytecode(files)
	}
	if files.Digest() != c.Digest {
		for i, f := range files {
			files[i].Sum, _ = lineEndSums(dir, f)
		}
	}
	if files.Digest() != c.Digest {
		return nil
	}
	return files
}

// lineEndSums returns what a text file would hash to with LF, and with CRLF, line ends.
func lineEndSums(dir string, f store.File) (lf, crlf store.Sum) {
	path := filepath.Join(dir, f.Path)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 8<<20 {
		return f.Sum, f.Sum
	}
	data, err := os.ReadFile(path)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return f.Sum, f.Sum
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return sha256.Sum256(data), sha256.Sum256(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))
}

// harmless reports whether changes are known, and none of them is someone's work.
func harmless(changes []FileChange) bool {
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(c FileChange) bool {
		return c.Change != fileMode && bytecodeDir(c.Path) == ""
	})
}

// describe gives changes as lines such as "edited: SKILL.md".
func describe(changes []FileChange) []string {
	lines := make([]string, len(changes))
	for i, c := range changes {
		if lines[i] = strings.ReplaceAll(c.Change, "-", " ") + ": " + c.Path; c.LineEnds {
			lines[i] += " (line ends only)"
		}
	}
	return lines
}
