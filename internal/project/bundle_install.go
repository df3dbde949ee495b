package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/bundle"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

func openBundle(file string) (*os.File, error) {
	in, err := os.Open(file)
	if absent(err) {
		return nil, fault.New(fault.Usage, "there is no file %s", file).WithHint("--bundle takes what skillmoor bundle export wrote")
	}
	return in, err
}

// ListBundle shows a bundle, and checks that its files are those of its revisions. It needs no project.
func ListBundle(ctx context.Context, file string) (*Bundled, error) {
	in, err := openBundle(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	hash := sha256.New()
	b, err := bundle.Open(io.TeeReader(in, hash), file, string(filepath.Separator))
	if err == nil {
		err = b.Unpack(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	return bundled(file, b.Lock, hash), nil
}

// InstallBundle installs a bundle with no network: into a project whose lock has the same
// pins, or into one with no skills, which gets the bundle's.
func (p *Project) InstallBundle(ctx context.Context, file string, options ChangeOptions) (*Report, error) {
	if err := p.open(ctx, access{write: !options.DryRun, optional: true, network: registry.Offline}); err != nil {
		return nil, err
	}
	in, err := openBundle(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	b, err := bundle.Open(in, file, p.root)
	if err != nil {
		return nil, err
	}
	m, l, empty := p.manifest, p.lock, len(p.manifest.Skills) == 0
	if empty {
		m, l, err = p.filledFrom(b)
	} else {
		err = cmp.Or(l.Check(m), p.checkSamePins(b, file))
	}
	if err != nil {
		return nil, err
	}
	batches, err := p.unpack(ctx, b, m, l)
	for _, batch := range batches {
		defer batch.Discard()
	}
	if err != nil {
		return nil, err
	}
	keys := sortedKeys(b.Lock.Skills)
	if err := p.checkPinned(ctx, m, l, keys); fault.Is(err, fault.CacheMiss) {
		return nil, fault.New(fault.DigestMismatch, "%s is incomplete: it lacks some files of its skills", file).WithHint("export it again")
	} else if err != nil {
		return nil, err
	}
	options.only = func(key string) bool { return b.Lock.Skills[key].Path != "" || l.Skills[key].IsPath() }
	report, err := p.change(ctx, m, l, keys, options)
	for i := 0; i < len(batches) && err == nil && !options.DryRun; i++ {
		_ = batches[i].Keep() // the skills are installed, whether or not the cache takes them
	}
	if others := slices.DeleteFunc(sortedKeys(l.Skills), options.only); err == nil && len(others) > 0 {
		p.warn(fault.Warn("not-bundled", "the bundle lacks %s of this project, left as they are: %s", text.Count(len(others), "skill"), strings.Join(text.Some(others, 10), ", ")))
	}
	if err == nil && empty {
		p.warn(fault.Warn("unconfirmed", "the files are those of the bundle's revisions, but the providers have not confirmed that those revisions are theirs").
			WithHint("where there is a network, run skillmoor verify --online"))
	}
	return report, err
}

// unpack makes a bundle's objects readable in this process. Other projects share the cache,
// so it gets nothing from a bundle that is not installed in the end.
func (p *Project) unpack(ctx context.Context, b *bundle.Reader, m *lock.Manifest, l *lock.Lock) (batches []*store.Batch, err error) {
	into := map[string]*store.Batch{}
	for key, entry := range b.Lock.Skills {
		if name := entry.Ref.Provider; !entry.IsPath() && into[name] == nil {
			if into[name], err = p.provider(m, l.Skills[key].Ref.Provider).Objects().NewBatch(); err != nil {
				return batches, err
			}
			batches = append(batches, into[name])
		}
	}
	err = b.Unpack(ctx, into)
	for i := 0; i < len(batches) && err == nil; i++ {
		err = batches[i].Lend()
	}
	return batches, err
}

// filledFrom returns the files of a project with no skills, once it has a bundle's.
func (p *Project) filledFrom(b *bundle.Reader) (*lock.Manifest, *lock.Lock, error) {
	var errs []error
	m, err := p.manifest.Edit(func(m *lock.Manifest) {
		if m.Agents == nil {
			m.Agents = p.firstAgents(b.Manifest.Agents)
		}
		for name, theirs := range b.Manifest.Providers {
			if ours, taken := m.Providers[name]; !taken {
				m.Providers[name] = theirs
			} else if !ours.Source.Same(theirs.Source) || ours.Branch != theirs.Branch {
				errs = append(errs, fault.New(fault.Usage, "the provider %s is %s here, and not the same in the bundle", name, ours.Source.URL).WithHint("skillmoor provider remove %s", name))
			}
		}
		maps.Copy(m.Skills, b.Manifest.Skills)
	})
	return m, p.lock.With(b.Lock.Skills), errors.Join(append(errs, err)...)
}

func (p *Project) checkSamePins(b *bundle.Reader, file string) error {
	var lines []string
	for _, key := range sortedKeys(b.Lock.Skills) {
		switch theirs, ours := b.Lock.Skills[key], p.lock.Skills[key]; {
		case ours.Path == "":
			lines = append(lines, key+" is not in this project")
		case ours.Revision != theirs.Revision || ours.Path != theirs.Path || ours.Digest != theirs.Digest:
			lines = append(lines, key+" is "+ours.Label()+" here, and "+theirs.Label()+" in the bundle, or has other content")
		}
	}
	if lines == nil {
		return nil
	}
	return fault.New(fault.LockOutdated, "%s was not made from this lock", file).WithDetails(text.Some(lines, 20)...).
		WithHint("export it again from this project's %s, or install it into an empty folder", lock.LockFile)
}
