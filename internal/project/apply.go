package project

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// applier carries out a plan. The order of its writes is what makes a kill harmless:
//
//  1. New folders are written out of the agents' sight, and checked against their digests.
//  2. The record comes to own both the old and the new content of each folder.
//  3. Folders change by rename only, so each is whole or absent.
//  4. The lock and then the manifest are replaced. Until then the command has not
//     happened, and running it again finds only folders that it owns.
type applier struct {
	*Project
	transaction
	plan  *plan
	state string            // the real path of .skillmoor
	yards map[string]string // for each agent folder, a scratch folder that can be renamed into it
	now   time.Time
}

func (p *Project) apply(ctx context.Context, pl *plan) (backups []Backup, err error) {
	a := &applier{Project: p, plan: pl, yards: map[string]string{}, now: time.Now().UTC().Truncate(time.Second)}
	if err = a.prepare(ctx); err == nil {
		backups, err = a.backUp()
	}
	if err == nil {
		err = a.commit()
	}
	if err := a.finish(err); err != nil {
		return nil, err
	}
	a.sweep()
	p.remember()
	p.warn(p.checkCommittable(ctx, slices.DeleteFunc(slices.Clone(pl.steps), func(s *step) bool { return s.want == nil || s.action() == Unchanged }))...)
	return backups, nil
}

// prepare does all that is slow or likely to fail, and changes nothing that anyone reads.
func (a *applier) prepare(ctx context.Context) error {
	if a.manifest.Agents == nil && a.plan.manifest.Agents != nil {
		// Were this killed with some agent folders made, a second run must not take them as the choice.
		m, err := a.manifest.Edit(func(m *lock.Manifest) { m.Agents = a.plan.manifest.Agents })
		if err == nil {
			err = a.writeProjectFile(&a.transaction, lock.ManifestFile, m.Bytes(), durability(a.exists))
		}
		if err != nil {
			return err
		}
	}
	if len(a.plan.steps) == 0 {
		return nil
	}
	var err error
	if a.state, err = a.stateFolder(&a.transaction); err != nil {
		return err
	}
	for _, s := range a.plan.steps {
		if s.action() != Unchanged {
			if err := a.openYard(filepath.Dir(s.dir)); err != nil {
				return err
			}
		}
	}
	_, err = registry.Each(ctx, a.plan.toWrite(), a.stage)
	return err
}

const (
	workDir   = "work"
	localYard = ".skillmoor-work"
)

// openYard makes the scratch folder for an agent folder. It is in .skillmoor, unless the
// agent folder is on another mount, which only trying a rename can tell.
func (a *applier) openYard(agentDir string) error {
	if a.yards[agentDir] != "" {
		return nil
	}
	if len(a.yards) == 0 {
		a.sweep()
	}
	yard, local := filepath.Join(a.state, workDir, strconv.Itoa(len(a.yards))), filepath.Join(agentDir, localYard)
	for _, dir := range []string{agentDir, yard} {
		if err := a.mkdirAll(dir); err != nil {
			return err
		}
	}
	if os.Rename(yard, local) != nil || os.Rename(local, yard) != nil {
		yard = local
		if err := a.mkdirAll(yard); err != nil {
			return err
		}
	}
	a.yards[agentDir] = yard
	for _, part := range []string{"new", "old"} {
		if err := a.mkdirAll(filepath.Join(yard, part)); err != nil {
			return err
		}
	}
	// Old folders are not swept here: if one cannot be moved back, it is still there.
	a.undo = append(a.undo, func() error {
		if err := os.RemoveAll(filepath.Join(yard, "new")); err != nil {
			return err
		}
		return os.Mkdir(filepath.Join(yard, "new"), 0o777)
	})
	return nil
}

// sweep clears the scratch folders, this run's or a killed one's.
func (a *applier) sweep() {
	if a.state == "" {
		return
	}
	_ = os.RemoveAll(filepath.Join(a.state, workDir))
	for dir := range a.plan.byAgentFolder() {
		_ = os.RemoveAll(filepath.Join(dir, localYard))
	}
}

func (a *applier) inYard(s *step, part string) string {
	return filepath.Join(a.yards[filepath.Dir(s.dir)], part, s.key)
}

// stage writes one skill's new folders.
func (a *applier) stage(steps []*step) (_ struct{}, err error) {
	dirs := make([]string, len(steps))
	for i, s := range steps {
		if dirs[i] = a.inYard(s, "new"); s.link != "" && err == nil {
			err = os.Symlink(s.link, dirs[i])
		}
	}
	if steps[0].link != "" {
		return
	}
	_, files, err := steps[0].want.write(dirs...)
	for i := 0; err == nil && i < len(steps); i++ {
		steps[i].written = files
		steps[i].newStamp, err = stampOf(dirs[i])
	}
	return
}

func (a *applier) commit() error {
	if err := a.recordOwnership(true); err != nil {
		return err
	}
	for _, s := range a.plan.steps {
		if err := a.swap(s); err != nil {
			return err
		}
	}
	if err := a.recordOwnership(false); err != nil {
		return err
	}
	if err := a.writeAttributes(); err != nil {
		return err
	}
	return a.save(&a.transaction, a.plan.manifest, a.plan.lock)
}

func (a *applier) swap(s *step) error {
	switch s.action() {
	case Unchanged:
		return nil
	case Repaired:
		return a.repair(s)
	}
	old := a.inYard(s, "old")
	if err := a.rename(s.dir, old); err != nil && !absent(err) {
		return err
	} else if err == nil {
		// Fetching takes time, and someone may have saved a file meanwhile.
		if stamp, err := stampOf(old); err == nil && stamp != s.stamp {
			return changedMeanwhile(s.label)
		}
	}
	if s.want == nil {
		return nil
	}
	return a.rename(a.inYard(s, "new"), s.dir)
}

// repair corrects modes and removes bytecode, in place and without the cache.
func (a *applier) repair(s *step) (err error) {
	shipsBytecode := s.found.WithExecutables(s.want.Executables).Digest() == s.want.Digest
	moved := map[string]bool{}
	for _, f := range s.found {
		executable := slices.Contains(s.want.Executables, f.Path)
		switch dir := bytecodeDir(f.Path); {
		case err != nil || moved[dir]:
		case dir != "" && !shipsBytecode:
			moved[dir] = true
			err = a.rename(filepath.Join(s.dir, dir), a.inYard(s, "old")+" "+strconv.Itoa(len(moved)))
		case f.Executable != executable && store.HasExecutableBit:
			err = a.chmod(filepath.Join(s.dir, f.Path), func(mode fs.FileMode) fs.FileMode {
				if executable {
					return mode | 0o100 | mode&0o044>>2 // whoever may read it may run it
				}
				return mode &^ 0o111
			})
		}
	}
	return err
}

// recordOwnership records the folders that skillmoor owns, during the swaps or after them.
func (a *applier) recordOwnership(during bool) error {
	if len(a.plan.steps) == 0 {
		return nil
	}
	r := record{}
	for _, s := range a.plan.steps {
		var before *content
		if during && (s.state == Outdated || s.state == Unwanted) {
			before = &content{s.found.Digest(), s.found.Executables()}
		}
		switch {
		case s.state == spared || s.state == Unreadable || s.state == Linked || s.want == nil && during && (s.blocked() || s.isLink()):
			if s.owned != nil {
				r[s.label] = *s.owned
			}
		case s.want == nil && before != nil:
			r[s.label] = owned{content: *before}
		case s.want == nil:
		case s.action() == Restored:
			folder := owned{content: s.want.content, Previous: before, Stamp: s.newStamp, Link: s.link, InstalledAt: a.now}
			if during && s.link == "" && s.owned != nil {
				folder.Link = s.owned.Link
			}
			r[s.label] = folder
		default:
			folder := owned{content: s.want.content, InstalledAt: a.now}
			if s.owned != nil && s.owned.Digest == s.want.Digest {
				folder.InstalledAt = s.owned.InstalledAt
			}
			if s.state == Installed {
				folder.Stamp = s.stamp
			}
			r[s.label] = folder
		}
	}
	return a.writeRecord(&a.transaction, r)
}
