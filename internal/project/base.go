package project

import (
	"cmp"
	"context"
	"errors"
	"path"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/lock"
)

// editionAt returns the project's files at a git revision. They are empty where it had none.
func (p *Project) editionAt(ctx context.Context, revision string) (edition, error) {
	git := gitcmd.In(p.root)
	commit, err := git.Line(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return edition{}, fault.New(fault.Usage, "git has no commit %s here: %v", revision, err).WithHint("in a shallow clone, fetch the base first")
	}
	e := edition{lock: &lock.Lock{}, at: " at " + revision}
	e.read = func(name string) ([]byte, error) {
		if listed, err := git.Line(ctx, "ls-tree", commit, "--", gitcmd.Literal(name)); listed == "" {
			return nil, err
		}
		return git.Output(ctx, nil, "cat-file", "blob", commit+":./"+path.Clean(name))
	}
	manifestData, manifestErr := e.read(lock.ManifestFile)
	lockData, lockErr := e.read(lock.LockFile)
	e.manifest, err = lock.ParseManifest(manifestData, p.root)
	if err = cmp.Or(manifestErr, lockErr, err); err == nil && lockData != nil {
		e.lock, err = lock.Parse(lockData)
	}
	return e, atRevision(revision, err)
}

// atRevision has the errors about files name the revision too.
func atRevision(revision string, err error) error {
	var errs []error
	for _, failure := range fault.List(err) {
		if errs = append(errs, failure); failure.File != "" {
			failure.File = revision + ":" + failure.File
		}
	}
	return errors.Join(errs...)
}
