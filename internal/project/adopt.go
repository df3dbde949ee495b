package project

import (
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/importer"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
)

// adopt settles a folder that another installer wrote, and that is not quite the pinned skill.
// If all that differs is that installer's doing, it is replaced. Otherwise it is left alone.
func (p *Project) adopt(ctx context.Context, s *step, force bool) error {
	edits, err := registry.Do(ctx, func() ([]FileChange, error) { return s.edits() })
	switch {
	case err != nil:
		return err
	case len(edits) == 0:
		s.state = Outdated
	case !force:
		if s.state = spared; !p.leadsToCopy(s) { // that is only another way to the same edit
			p.warn(fault.Warn("edited", "%s was edited (%s), and was left as it is; verify fails until that is settled", s.label, strings.Join(text.Some(describe(edits), 3), "; ")).
				WithHint("%s, or drop the edit with skillmoor install --force", p.howToKeep(s)))
		}
	}
	return nil
}

// edits returns the ways in which a folder, or what it is a symlink to, differs from the skill that no installer accounts for.
func (s *step) edits() ([]FileChange, error) {
	pkg, original, err := s.want.write()
	if err != nil {
		return nil, err
	}
	seen := &step{dir: s.dir, found: s.found}
	if isLinkStub(s.dir) {
		return nil, nil
	} else if s.found == nil {
		if seen.found, err = store.HashFolder(s.dir); errors.Is(err, fs.ErrNotExist) { // a dangling symlink holds nobody's work
			return nil, nil
		} else if err != nil || seen.found == nil {
			return []FileChange{{Path: ".", Change: fileEdited}}, nil //nolint:nilerr // whatever it is, it is left alone
		}
	}
	var errs []error
	edits := slices.DeleteFunc(seen.changes(original), func(c FileChange) bool {
		if c.Change != fileEdited {
			return c.Change == fileMode || bytecodeDir(c.Path) != "" || c.Change == fileMissing && importer.Omits(c.Path)
		}
		theirs, err := pkg.Read(c.Path)
		errs = append(errs, err)
		sum := original[slices.IndexFunc(original, func(f store.File) bool { return f.Path == c.Path })].Sum
		return c.LineEnds || standsFor(filepath.Join(s.dir, c.Path), theirs, sum)
	})
	return edits, errors.Join(errs...)
}

// standsFor reports whether a file is what an installer makes of an original: its LFS pointer, or gh's rewriting.
func standsFor(file string, original []byte, sum store.Sum) bool {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > skill.MaxManifest {
		return false
	}
	data, err := os.ReadFile(file)
	large, points := gitfetch.ParsePointer(plumbing.ZeroHash, data)
	return err == nil && (points && large.OID == hex.EncodeToString(sum[:]) || filepath.Base(file) == skill.Markdown && importer.IsRewritten(data, original))
}

// isLinkStub reports whether a file is what git, on a disk with no symlinks, makes of a link to another agent's copy.
func isLinkStub(file string) bool {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 512 {
		return false
	}
	data, _ := os.ReadFile(file)
	return strings.HasPrefix(string(data), "../") && strings.HasSuffix(string(data), "/skills/"+filepath.Base(file))
}

// leadsToCopy reports whether a step's folder is a symlink to the skill's place in another agent folder.
func (p *Project) leadsToCopy(s *step) bool {
	target, err := realPath(s.dir)
	if err != nil || target == s.dir || filepath.Base(target) != s.key {
		return false
	}
	return slices.ContainsFunc(agent.IDs(), func(id string) bool {
		dir, err := p.agentFolder(id)
		return err == nil && dir == filepath.Dir(target)
	})
}
