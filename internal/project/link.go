package project

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

// A link is a symlink to a working copy, in place of a locked skill's folder. Only the
// record knows of it, and a link is never made from the record, which a stranger could commit.

// isLink reports whether the step's folder is the symlink that link made.
func (s *step) isLink() bool {
	if s.owned == nil || s.owned.Link == "" {
		return false
	}
	target, _ := os.Readlink(s.dir)
	return target == s.owned.Link
}

func (p *Project) linkState(s *step) State {
	if _, changing := p.linking[s.key]; changing || s.want == nil {
		return s.either(Outdated, Unwanted)
	}
	return Linked
}

func linkedError(s *step) error {
	return fault.New(fault.InstallDrift, "%s is linked to the working copy %s", s.key, s.owned.Link).WithHint("skillmoor unlink %s", s.key)
}

// Link puts a working copy in place of a locked skill, on this machine only. The skill is
// the one named by as, or else the one with the working copy's name.
func (p *Project) Link(ctx context.Context, dir, as string, options ChangeOptions) (*Report, error) {
	if err := p.open(ctx, access{write: !options.DryRun}); err != nil {
		return nil, err
	}
	folder, err := p.workingCopy(dir)
	if err != nil {
		return nil, err
	}
	found, err := readInstalled(folder)
	if err != nil || found.Manifest == "" {
		return nil, fault.New(fault.NotFound, "%s is not a skill that can be read", dir).WithHint("skillmoor validate %s", text.Arg(dir))
	}
	if _, named := p.lock.Skills[found.Name]; as == "" && named {
		as = found.Name
	} else if as == "" {
		as = filepath.Base(folder)
	}
	key, err := p.oneKey(as)
	if err != nil {
		return nil, fault.List(err)[0].WithHint("a link stands in for a locked skill: add it first, or name it with --as")
	}
	if err := p.lock.Check(p.manifest); err != nil {
		return nil, err
	}
	pl, err := p.plan(ctx, p.manifest, p.lock, trustStamps)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(pl.steps, func(s *step) bool { return overlap(folder, s.dir) }); i >= 0 {
		return nil, fault.New(fault.Usage, "%s overlaps %s, which skillmoor writes", dir, pl.steps[i].label).WithHint("keep the working copy outside the agent folders")
	}
	p.linking = map[string]string{key: folder}
	return p.change(ctx, p.manifest, p.lock, []string{key}, options)
}

func (p *Project) workingCopy(dir string) (string, error) {
	if !source.IsPath(dir) {
		dir = "./" + dir
	}
	src, err := source.Parse(dir, p.cwd)
	if err != nil {
		return "", err
	}
	return existingFolder(src)
}

// Unlink puts the locked skills back. names are skills or their working copies; with none, it is all of them.
func (p *Project) Unlink(ctx context.Context, names []string, options ChangeOptions) (*Report, error) {
	if err := p.open(ctx, access{write: !options.DryRun}); err != nil {
		return nil, err
	}
	recorded, err := p.readRecord()
	if err != nil {
		return nil, err
	}
	links := map[string]string{}
	for label, folder := range recorded {
		if folder.Link != "" {
			links[filepath.Base(label)] = folder.Link
		}
	}
	if len(names) == 0 {
		names = sortedKeys(links)
	}
	p.linking = map[string]string{}
	for _, name := range names {
		folder, _ := filepath.Abs(name) // it may as well be a name, or a folder that is gone
		folder, _ = realPath(folder)
		i := slices.IndexFunc(sortedKeys(links), func(key string) bool { return key == name || links[key] == folder })
		if i < 0 {
			return nil, fault.New(fault.NotFound, "%s is not linked", name).WithHint("%s", text.Suggest(name, sortedKeys(links), "skillmoor list shows what is"))
		}
		p.linking[sortedKeys(links)[i]] = ""
	}
	m, l, err := p.relock(ctx, p.manifest)
	if err != nil {
		return nil, err
	}
	return p.change(ctx, m, l, append([]string{}, sortedKeys(p.linking)...), options)
}
