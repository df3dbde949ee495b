package project

import (
	"bytes"
	"cmp"
	"context"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
)

// save writes the lock and then the manifest, where they have changed.
func (p *Project) save(t *transaction, m *lock.Manifest, l *lock.Lock) error {
	if p.lockData != nil || len(l.Skills) > 0 || m != p.manifest {
		if err := p.writeProjectFile(t, lock.LockFile, l.Bytes(), precious); err != nil {
			return err
		}
	}
	if m == p.manifest {
		return nil
	}
	return p.writeProjectFile(t, lock.ManifestFile, m.Bytes(), precious)
}

func (p *Project) writeProjectFile(t *transaction, name string, content []byte, d durability) error {
	if bytes.Equal(content, p.onDisk[name]) {
		return nil
	}
	// Fetching takes time, in which an editor or git pull may have written the file.
	if now, err := p.readFile(name); err != nil || !bytes.Equal(now, p.onDisk[name]) {
		return cmp.Or(err, changedMeanwhile(name))
	}
	path, err := p.inside(name)
	if err != nil {
		return err
	}
	p.onDisk[name] = content
	return t.write(path, content, d)
}

func changedMeanwhile(name string) error {
	return fault.New(fault.WouldOverwrite, "%s changed while skillmoor was working", name).WithHint("run the command again")
}

// saveFiles writes the project files, for a change that touches no agent folder.
func (p *Project) saveFiles(m *lock.Manifest, l *lock.Lock, dryRun bool) error {
	if dryRun {
		return nil
	}
	var t transaction
	if err := t.finish(p.save(&t, m, l)); err != nil {
		return err
	}
	p.remember()
	return nil
}

// saveAhead writes project files that the agent folders do not match yet. In a fresh clone
// only the old files say which folders are skillmoor's, so those go in the record first.
func (p *Project) saveAhead(ctx context.Context, m *lock.Manifest, l *lock.Lock, dryRun bool) error {
	if dryRun || len(p.lock.Skills) == 0 || m == p.manifest && bytes.Equal(l.Bytes(), p.lockData) {
		return p.saveFiles(m, l, dryRun)
	}
	pl, err := p.plan(ctx, m, l, trustStamps)
	if err != nil {
		return err
	}
	r, err := p.readRecord()
	if err != nil {
		return err
	}
	var t transaction
	adopted := false
	for _, s := range pl.steps {
		if (s.state == Outdated || s.state == Unwanted) && s.found != nil {
			r[s.label], adopted = owned{content: content{s.found.Digest(), s.found.Executables()}}, true
		}
	}
	if adopted {
		err = p.writeRecord(&t, r)
	}
	if err == nil {
		err = p.save(&t, m, l)
	}
	return t.finish(err)
}
