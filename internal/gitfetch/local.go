package gitfetch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
)

// local is a Remote on this machine. It reads the repository's files and runs no git.
type local struct {
	url, dir string
	repo     *filesystem.Storage
	objects  *store.Objects
}

// IsBare reports whether dir is itself a git directory.
func IsBare(dir string) bool {
	head, headErr := os.Stat(filepath.Join(dir, "HEAD"))
	objects, objectsErr := os.Stat(filepath.Join(dir, "objects"))
	return headErr == nil && objectsErr == nil && !head.IsDir() && objects.IsDir()
}

// GitDirs returns the git directory of the checkout or bare repository in dir, and the
// directory that it shares with other work trees.
func GitDirs(dir string) (own, shared string, ok bool) {
	if IsBare(dir) {
		return dir, dir, true
	}
	own = follow(filepath.Join(dir, ".git"), "gitdir:", filepath.Join(dir, ".git"))
	shared = follow(filepath.Join(own, "commondir"), "", own)
	return own, shared, IsBare(shared)
}

// follow returns the folder that a small pointer file names, or otherwise.
func follow(pointer, prefix, otherwise string) string {
	data, err := os.ReadFile(pointer)
	if err != nil {
		return otherwise
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(pointer), target)
}

func openLocal(a *address, objects *store.Objects) (*local, error) {
	own, shared, ok := GitDirs(a.Dir)
	if !ok { // as git does, for a mirror's prefix above all
		own, shared, ok = GitDirs(a.Dir + ".git")
	}
	if !ok {
		return nil, fault.New(fault.ProviderNotFound, "there is no git repository at %s", a.name).
			WithHint("name the top folder of a checkout, or a bare repository").Because(fault.NoSuchRepository)
	}
	files := dotgit.NewRepositoryFilesystem(osfs.New(own), osfs.New(shared))
	l := &local{url: a.name, dir: shared, objects: objects}
	l.repo = filesystem.NewStorageWithOptions(files, cache.NewObjectLRU(16*cache.MiByte), filesystem.Options{
		KeepDescriptors:      true,
		LargeObjectThreshold: 16 << 20,
		AlternatesFS:         osfs.New(filepath.VolumeName(shared) + string(filepath.Separator)),
	})
	config, err := l.repo.Config()
	if err != nil {
		return nil, l.unreadable(err)
	}
	if config.Raw.Section("extensions").Option("objectformat") == "sha256" {
		return nil, errSHA256(a.name)
	}
	return l, nil
}

func (l *local) Close() {}

func (l *local) unreadable(err error) error {
	return fault.New(fault.FetchFailed, "cannot read the repository at %s: %v", l.url, err)
}

func (l *local) Refs(context.Context) (Refs, error) {
	refs := newRefs()
	all, err := l.repo.IterReferences()
	if err == nil {
		err = all.ForEach(func(ref *plumbing.Reference) error {
			if ref.Type() == plumbing.HashReference && (ref.Name().IsBranch() || ref.Name().IsTag()) {
				refs.add(ref.Name(), l.peel(ref.Hash()))
			}
			return nil
		})
	}
	if err != nil {
		return Refs{}, l.unreadable(err)
	}
	var head plumbing.ReferenceName
	if ref, err := l.repo.Reference(plumbing.HEAD); err == nil {
		head = ref.Target()
	}
	refs.settleDefault(head)
	return refs, nil
}

// peel follows annotated tags to what they name.
func (l *local) peel(id plumbing.Hash) plumbing.Hash {
	tag, err := l.repo.EncodedObject(plumbing.TagObject, id)
	if err != nil {
		return id
	}
	data, err := readAll(tag)
	line, _, _ := bytes.Cut(data, []byte("\n"))
	if target, ok := strings.CutPrefix(string(line), "object "); err == nil && ok {
		return l.peel(plumbing.NewHash(target))
	}
	return id
}

func readAll(object plumbing.EncodedObject) ([]byte, error) {
	r, err := object.Reader()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

func (l *local) Trees(ctx context.Context, commits []plumbing.Hash) error {
	return l.copy(ctx, commits, MaxUnpacked, func(kind plumbing.ObjectType, data []byte) ([]plumbing.Hash, error) {
		if kind == plumbing.CommitObject {
			commit, err := ParseCommit(data)
			return []plumbing.Hash{commit.Tree}, err
		}
		entries, err := ParseTree(data)
		var subtrees []plumbing.Hash
		for _, entry := range entries {
			if entry.Mode == filemode.Dir {
				subtrees = append(subtrees, entry.ID)
			}
		}
		return subtrees, err
	})
}

func (l *local) Blobs(ctx context.Context, blobs, _ []plumbing.Hash, budget int64) error {
	return l.copy(ctx, blobs, min(budget, MaxUnpacked), nil)
}

func (l *local) History(ctx context.Context, tips, known []plumbing.Hash) error {
	return l.copy(ctx, tips, MaxUnpacked, func(kind plumbing.ObjectType, data []byte) ([]plumbing.Hash, error) {
		if kind != plumbing.CommitObject {
			return nil, nil
		}
		commit, err := ParseCommit(data)
		return slices.DeleteFunc(commit.Parents, func(id plumbing.Hash) bool { return slices.Contains(known, id) }), err
	})
}

// copy stores the objects, and those that next leads to from each commit or tree.
func (l *local) copy(ctx context.Context, ids []plumbing.Hash, budget int64,
	next func(plumbing.ObjectType, []byte) ([]plumbing.Hash, error),
) error {
	batch, err := l.objects.NewBatch()
	if err != nil {
		return err
	}
	defer batch.Discard()
	seen := map[plumbing.Hash]bool{}
	for queue, left := slices.Clone(ids), budget; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		size, err := l.repo.EncodedObjectSize(id)
		if left -= size; err == nil && left < 0 {
			if budget < MaxUnpacked {
				return ErrOverBudget
			}
			return errTooLarge(l.url)
		}
		more, err := l.copyOne(id, batch, next)
		if _, disk := errors.AsType[*fs.PathError](err); disk {
			return err
		} else if err != nil && !errors.Is(err, plumbing.ErrObjectNotFound) {
			return l.unreadable(err)
		}
		queue = append(queue, more...)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return batch.Commit()
}

func (l *local) copyOne(id plumbing.Hash, batch *store.Batch,
	next func(plumbing.ObjectType, []byte) ([]plumbing.Hash, error),
) ([]plumbing.Hash, error) {
	object, err := l.repo.EncodedObject(plumbing.AnyObject, id)
	if err != nil {
		return nil, err
	}
	if !l.objects.Has(id) {
		r, err := object.Reader()
		if err != nil {
			return nil, err
		}
		_, err = batch.Add(object.Type(), object.Size(), r)
		if err := errors.Join(err, r.Close()); err != nil {
			return nil, err
		}
	}
	if next == nil || object.Type() != plumbing.CommitObject && object.Type() != plumbing.TreeObject {
		return nil, nil
	}
	data, err := readAll(object)
	if err != nil {
		return nil, err
	}
	return next(object.Type(), data)
}
