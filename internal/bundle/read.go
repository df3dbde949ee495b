package bundle

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/klauspost/compress/gzip"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
	"github.com/skillmoor/skillmoor/lock"
)

// The limits of a bundle. No skill is larger than a file may be.
const (
	maxFile, maxText = 256 << 20, 64 << 20
	maxEntries       = 2_000_000
)

// Reader is a bundle whose project files have been read.
type Reader struct {
	Manifest *lock.Manifest
	Lock     *lock.Lock

	name     string
	unzipped *gzip.Reader
	archive  *tar.Reader
	entries  int
	size     int64
}

// Open starts to read a bundle. name is what messages call it, and dir the project that its paths start from.
func Open(in io.Reader, name, dir string) (_ *Reader, err error) {
	r := &Reader{name: name}
	notOne := fault.New(fault.Usage, "%s is not a skillmoor bundle", name).WithHint("skillmoor bundle export writes one")
	if r.unzipped, err = gzip.NewReader(bufio.NewReaderSize(in, 256<<10)); errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return nil, notOne
	} else if err != nil {
		return nil, r.explain(err)
	}
	r.archive = tar.NewReader(r.unzipped)
	var texts [3][]byte
	for i, want := range []string{markerFile, lock.ManifestFile, lock.LockFile} {
		header, err := r.next()
		switch {
		case i == 0 && (errors.Is(err, tar.ErrHeader) || err == nil && header.Name != want):
			return nil, notOne
		case err == nil && header.Name != want:
			return nil, r.damaged("%s is where %s should be", header.Name, want)
		case err == nil:
			texts[i], err = r.text(header)
		}
		if err == nil && i == 0 {
			err = r.checkVersion(texts[0])
		}
		if err != nil {
			return nil, r.explain(err)
		}
	}
	if r.Manifest, err = lock.ParseManifest(texts[1], dir); err == nil {
		if r.Lock, err = lock.Parse(texts[2]); err == nil {
			err = r.Lock.Check(r.Manifest)
		}
	}
	if err != nil {
		return nil, r.damaged("%s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return r, nil
}

func (r *Reader) checkVersion(marker []byte) error {
	var said struct{ Version int }
	switch _, err := tomldoc.Decode(string(marker), &said); {
	case said.Version > version:
		return fault.New(fault.Usage, "%s has version %d, from a newer skillmoor; this one reads version %d", r.name, said.Version, version).WithHint("upgrade skillmoor")
	case err != nil || said.Version != version:
		return r.damaged("%s gives no version", markerFile)
	}
	return nil
}

func (r *Reader) damaged(format string, args ...any) error {
	return fault.New(fault.DigestMismatch, "%s is damaged or was tampered with: %s", r.name, fmt.Sprintf(format, args...)).WithHint("copy it again, or export it again")
}

// explain tells the archive's faults from those that have their explanation, and from the disk's.
func (r *Reader) explain(err error) error {
	_, explained := errors.AsType[*fault.Error](err)
	_, disk := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil || explained || disk || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return r.damaged("it is truncated")
	}
	return r.damaged("%v", err)
}

// next refuses an entry by its header, before any of it is read.
func (r *Reader) next() (*tar.Header, error) {
	header, err := r.archive.Next()
	if err != nil {
		return nil, err
	}
	switch r.entries, r.size = r.entries+1, r.size+min(header.Size, maxFile); {
	case header.Size > maxFile:
		return nil, fault.New(fault.LimitExceeded, "%s in %s is larger than the limit of 256 MiB for one skill", header.Name, r.name)
	case r.size > gitfetch.MaxUnpacked || r.entries > maxEntries:
		return nil, r.tooLarge()
	case !fs.ValidPath(strings.TrimSuffix(header.Name, "/")):
		return nil, r.damaged("the entry %s escapes its folder", header.Name)
	case header.Typeflag != tar.TypeReg:
		return nil, r.damaged("the entry %s is not a plain file", header.Name)
	}
	return header, nil
}

func (r *Reader) tooLarge() error {
	return fault.New(fault.LimitExceeded, "%s is past the limit of 4 GiB and 2,000,000 entries for one bundle", r.name)
}

func (r *Reader) text(header *tar.Header) ([]byte, error) {
	if header.Size > maxText {
		return nil, fault.New(fault.LimitExceeded, "%s in %s is larger than the limit of 64 MiB", header.Name, r.name)
	}
	return io.ReadAll(r.archive)
}

// revision is what has been read of one commit.
type revision struct {
	id    plumbing.Hash
	root  plumbing.Hash
	trees map[plumbing.Hash]map[string]gitfetch.TreeEntry // nil for one that is named, but not yet read
	blobs map[plumbing.Hash]bool
	batch *store.Batch
}

// Unpack checks that each entry is what the lock, by way of commits and trees, says it is. It
// adds them to the given batch for each provider, or to nothing if there is none.
func (r *Reader) Unpack(ctx context.Context, into map[string]*store.Batch) error {
	revisions := map[string]*revision{}
	for _, entry := range r.Lock.Skills {
		revisions[entry.Ref.Provider+"/"+entry.Revision] = &revision{id: plumbing.NewHash(entry.Revision), blobs: map[plumbing.Hash]bool{}, batch: into[entry.Ref.Provider]}
	}
	if err := r.explain(r.readAll(ctx, revisions)); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(r.Lock.Skills)) {
		entry := r.Lock.Skills[key]
		if rev := revisions[entry.Ref.Provider+"/"+entry.Revision]; !entry.IsPath() && (rev.find(entry.Path).ID.String() != entry.Tree || rev.trees[rev.find(entry.Path).ID] == nil) {
			return r.damaged("it does not tie %s to its revision", key)
		} else if !entry.IsPath() && !rev.holds(rev.find(entry.Path), map[plumbing.Hash]bool{}) {
			return r.damaged("it lacks some files of %s", key)
		}
	}
	return nil
}

func (r *Reader) readAll(ctx context.Context, revisions map[string]*revision) error {
	for ctx.Err() == nil {
		header, err := r.next()
		if errors.Is(err, io.EOF) { // gzip checks its checksum only at its very end
			if _, err = io.CopyN(io.Discard, r.unzipped, 1<<20); err == nil {
				return r.damaged("more follows its end")
			} else if errors.Is(err, io.EOF) {
				return nil
			}
		}
		if err != nil {
			return err
		}
		parts := strings.SplitN(header.Name, "/", 4)
		if len(parts) < 4 || revisions[parts[1]+"/"+parts[2]] == nil {
			return r.stray(header)
		}
		switch rev := revisions[parts[1]+"/"+parts[2]]; parts[0] {
		case "git":
			err = r.readLink(rev, header, parts[3])
		case "files":
			err = r.readFile(rev, header, parts[3])
		default:
			err = r.stray(header)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *Reader) stray(header *tar.Header) error {
	return r.damaged("nothing that is locked leads to the entry %s", header.Name)
}

// readLink reads a commit or a tree.
func (r *Reader) readLink(rev *revision, header *tar.Header, name string) error {
	kind, id := plumbing.TreeObject, plumbing.NewHash(strings.TrimSuffix(name, ".tree"))
	if name == "commit" && rev.trees == nil {
		kind, id = plumbing.CommitObject, rev.id
	} else if read, named := rev.trees[id]; !named || read != nil {
		return r.stray(header)
	}
	data, err := r.text(header)
	if err == nil {
		err = r.store(rev, header, kind, id, bytes.NewReader(data))
	}
	if err != nil {
		return err
	}
	if kind == plumbing.CommitObject {
		commit, err := gitfetch.ParseCommit(data)
		rev.root, rev.trees = commit.Tree, map[plumbing.Hash]map[string]gitfetch.TreeEntry{commit.Tree: nil}
		return err
	}
	const shortestEntry = 28
	if r.entries += len(data) / shortestEntry; r.entries > maxEntries { // what a tree names is kept in memory
		return r.tooLarge()
	}
	entries, err := gitfetch.ParseTree(data)
	rev.trees[id] = make(map[string]gitfetch.TreeEntry, len(entries))
	for _, entry := range entries {
		if _, named := rev.trees[entry.ID]; !named && entry.Mode == filemode.Dir {
			rev.trees[entry.ID] = nil
		}
		rev.trees[id][entry.Name] = entry
	}
	return err
}

// find returns what the trees read so far have at a path, or the zero entry.
func (rev *revision) find(path string) gitfetch.TreeEntry {
	at := gitfetch.TreeEntry{ID: rev.root, Mode: filemode.Dir}
	for name := range strings.SplitSeq(path, "/") {
		if name != "." {
			at = rev.trees[at.ID][name]
		}
	}
	return at
}

// holds reports whether all that is below an entry has been read.
func (rev *revision) holds(at gitfetch.TreeEntry, seen map[plumbing.Hash]bool) bool {
	if at.Mode != filemode.Dir || seen[at.ID] {
		return at.Mode == filemode.Dir || rev.blobs[at.ID] || store.Litter(at.Name)
	}
	seen[at.ID] = true
	for _, entry := range rev.trees[at.ID] {
		if !rev.holds(entry, seen) {
			return false
		}
	}
	return rev.trees[at.ID] != nil
}

func (r *Reader) readFile(rev *revision, header *tar.Header, path string) error {
	file := rev.find(path)
	if !file.Mode.IsFile() {
		return r.stray(header)
	}
	rev.blobs[file.ID] = true
	var content io.Reader = r.archive
	var start bytes.Buffer
	if mayPoint(file.Mode, header.Size) {
		content = io.TeeReader(content, &start)
	}
	if err := r.store(rev, header, plumbing.BlobObject, file.ID, content); err != nil {
		return err
	}
	large, points := gitfetch.ParsePointer(file.ID, start.Bytes())
	if !points {
		return nil
	}
	next, err := r.next()
	switch {
	case err != nil:
		return err
	case next.Name != "lfs"+strings.TrimPrefix(header.Name, "files"):
		return r.damaged("it lacks the LFS file for %s", header.Name)
	case rev.batch == nil:
		err = large.Check(r.archive)
	default:
		err = rev.batch.Objects().AddLarge(large, r.archive)
	}
	if errors.Is(err, store.ErrDamaged) {
		return r.damaged("%s does not match its pointer", next.Name)
	}
	return err
}

func (r *Reader) store(rev *revision, header *tar.Header, kind plumbing.ObjectType, want plumbing.Hash, content io.Reader) (err error) {
	var got plumbing.Hash
	if rev.batch != nil {
		got, err = rev.batch.Add(kind, header.Size, content)
	} else {
		hasher := plumbing.NewHasher(kind, header.Size)
		err = store.Copy(content, hasher)
		got = hasher.Sum()
	}
	if err == nil && got != want {
		return r.damaged("%s is not what revision %s has there", header.Name, rev.id)
	}
	return err
}
