package registry

import (
	"context"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
)

// This file has a commit show the files that Git LFS keeps, in place of their pointers.

// large returns what a cached blob of the given size points to, or nil if it is no pointer.
func (v *gitView) large(file node, size int64) (*store.Large, error) {
	if !gitfetch.MayBePointer(size) || file.mode == filemode.Symlink {
		return nil, nil
	}
	if known, ok := v.provider.pointers.Load(file.id); ok {
		return known.(*store.Large), nil
	}
	data, err := v.provider.readObject(plumbing.BlobObject, file.id)
	if err != nil {
		return nil, err
	}
	var pointed *store.Large
	if large, ok := gitfetch.ParsePointer(file.id, data); ok {
		pointed = &large
	}
	v.provider.pointers.Store(file.id, pointed)
	return pointed, nil
}

// requireLarge makes sure that what any of the cached blobs point to can be opened.
func (v *gitView) requireLarge(files []node, budget int64) error {
	p := v.provider
	var absent []store.Large
	for _, file := range files {
		size, _ := p.objects.SizeOf(plumbing.BlobObject, file.id)
		large, err := v.large(file, size)
		switch {
		case err != nil:
			return err
		case large == nil || large.Size > maxSkillBytes || p.objects.HasLarge(*large): // whoever asks its size refuses one that large
			continue
		}
		if _, refused := p.unserved.Load(*large); refused { // opening it says so, which stops only its own skill
			continue
		}
		if absent, budget = append(absent, *large), budget-large.Size; budget < 0 {
			return errTooBig("a skill of " + p.Name)
		}
	}
	if absent == nil {
		return nil
	}
	return p.await(&missing{large: absent}, "LFS files at commit "+v.commit.String())
}

func (v *gitView) openLarge(file node, large store.Large) (io.ReadCloser, error) {
	if err := v.requireLarge([]node{file}, maxSkillBytes); err != nil {
		return nil, err
	}
	if why, refused := v.provider.unserved.Load(large); refused {
		return nil, refuse(file, skill.Unserved, "this file is stored in Git LFS, and cannot be fetched: %s", why)
	}
	content, err := v.provider.objects.OpenLarge(large)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{repairingReader{content, v.provider}, content}, nil
}

func (p *Provider) fetchLarge(ctx context.Context, m *missing) error {
	var files []store.Large
	var total int64
	seen := map[store.Large]bool{}
	for _, file := range m.large {
		if !seen[file] && !p.objects.HasLarge(file) {
			files, seen[file], total = append(files, file), true, total+file.Size
		}
	}
	if total > gitfetch.MaxUnpacked {
		return fault.New(fault.LimitExceeded, "the LFS files of %s are larger than the limit of 4 GiB in one fetch", p.Name)
	} else if len(files) == 0 {
		return nil
	}
	absent, err := p.remote.Large(ctx, files)
	for file, why := range absent {
		p.unserved.Store(file, why)
	}
	return err
}
