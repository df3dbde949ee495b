package project

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/skillmoor/skillmoor/internal/author"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/registry"
)

// openFolder starts an author's operation on a folder, which needs no project. A relative
// one is taken from --project, if that is given.
func (p *Project) openFolder(dir string) (string, error) {
	var err error
	if p.cwd, err = os.Getwd(); err != nil {
		return "", err
	}
	folder, err := p.workingCopy(p.underProject(dir))
	if err != nil {
		return "", err
	}
	p.repo = cmp.Or(nearest(folder, ".git"), folder)
	p.root = p.repo
	return folder, nil
}

func (p *Project) underProject(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(p.options.Dir, cmp.Or(dir, "."))
}

// NewSkill makes a skill in a new folder.
func (p *Project) NewSkill(dir, description, kind string, dryRun bool) (*author.Created, error) {
	return author.New(p.underProject(dir), description, skill.Kind(kind), dryRun)
}

// Validate applies the strict rules to the skill in a folder, or to all the skills below it.
func (p *Project) Validate(ctx context.Context, dir string) (*author.Validated, error) {
	folder, err := p.openFolder(dir)
	if err != nil {
		return nil, err
	}
	// Outside a repository, a link to a sibling still leads somewhere.
	if nearest(folder, ".git") == "" {
		p.repo = filepath.Dir(folder)
	}
	snapshot, within, err := registry.Folder(p.repo, folder)
	if err != nil {
		return nil, err
	}
	return p.validate(ctx, snapshot, within)
}

func (p *Project) validate(ctx context.Context, snapshot *registry.Snapshot, within string) (*author.Validated, error) {
	validated, advice, err := author.Validate(ctx, snapshot, within, func(path string) string { return p.typed(filepath.Join(p.repo, path)) })
	p.warn(advice...)
	return validated, err
}
