package project

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

var blobHeader = text.Pattern(`^[0-9a-f]+ blob \d+$`)

// editionAt returns the project's files at a git revision. They are empty where it had none.
func (p *Project) editionAt(ctx context.Context, revision string) (edition, error) {
	git := gitcmd.In(p.root)
	commit, err := git.Line(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return edition{}, fault.New(fault.Usage, "git has no commit %s here: %v", revision, err).WithHint("in a shallow clone, fetch the base first")
	}
	prefix, _ := git.Line(ctx, "rev-parse", "--show-prefix") // it has just answered
	e := edition{lock: &lock.Lock{}, at: " at " + revision}
	e.read = func(name string) ([]byte, error) {
		answer, err := git.Output(ctx, []byte(commit+":"+path.Join(prefix, name)+"\n"), "cat-file", "--batch", "--follow-symlinks")
		if header, content, _ := bytes.Cut(answer, []byte("\n")); blobHeader().Match(header) {
			return bytes.TrimSuffix(content, []byte("\n")), err
		}
		return nil, err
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
