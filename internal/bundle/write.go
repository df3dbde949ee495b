// Package bundle is the archive that carries locked skills to a machine with no network.
//
// It is a gzipped tar with these entries, in this order:
//
//	bundle.toml                    version = 1
//	skills.toml, skills.lock       the skills, as a project of their own
//	git/PROVIDER/REVISION/commit
//	git/PROVIDER/REVISION/ID.tree  each after a tree that holds it
//	files/PROVIDER/REVISION/PATH   a blob, at its path in the repository
//	lfs/PROVIDER/REVISION/PATH     what that blob points to, right after it
//
// So the lock names each commit, and every later entry is named by one before it. A reader
// checks that as it goes, and no name in the archive is ever used as a path on disk.
package bundle

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/klauspost/compress/gzip"

	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

const (
	markerFile = "bundle.toml"
	version    = 1
)

// Write writes a bundle. The same arguments give the same bytes, in whatever order and
// however often the objects, which are by provider, are listed.
func Write(out io.Writer, m *lock.Manifest, l *lock.Lock, objects map[string][]registry.Object) error {
	zipped := gzip.NewWriter(out)
	w := writer{archive: tar.NewWriter(zipped)}
	w.file(markerFile, fmt.Appendf(nil, "version = %d\n", version))
	w.file(lock.ManifestFile, m.Bytes())
	w.file(lock.LockFile, l.Bytes())
	for _, provider := range slices.Sorted(maps.Keys(objects)) {
		written := map[string]bool{}
		for _, o := range slices.SortedFunc(slices.Values(objects[provider]), inOrder) {
			if name := nameOf(provider, o); !written[name] {
				written[name] = true
				w.object(name, o)
			}
		}
	}
	return cmp.Or(w.err, w.archive.Close(), zipped.Close())
}

func kindOf(o registry.Object) plumbing.ObjectType {
	switch o.Mode {
	case filemode.Empty:
		return plumbing.CommitObject
	case filemode.Dir:
		return plumbing.TreeObject
	default:
		return plumbing.BlobObject
	}
}

func inOrder(a, b registry.Object) int {
	below := func(o registry.Object) string { // the root sorts first, and each folder before what it holds
		if o.Path == "." {
			return ""
		}
		return o.Path
	}
	return cmp.Or(bytes.Compare(a.Commit[:], b.Commit[:]), cmp.Compare(kindOf(a), kindOf(b)), strings.Compare(below(a), below(b)))
}

func nameOf(provider string, o registry.Object) string {
	switch at := provider + "/" + o.Commit.String() + "/"; kindOf(o) {
	case plumbing.CommitObject:
		return "git/" + at + "commit"
	case plumbing.TreeObject:
		return "git/" + at + o.ID.String() + ".tree"
	default:
		return "files/" + at + o.Path
	}
}

// writer keeps its first failure.
type writer struct {
	archive *tar.Writer
	err     error
}

func (w *writer) entry(name string, executable bool, size int64, content io.Reader) {
	header := &tar.Header{Name: name, Mode: 0o644, Size: size, ModTime: time.Unix(0, 0), Format: tar.FormatPAX}
	if executable {
		header.Mode = 0o755
	}
	if w.err == nil {
		w.err = w.archive.WriteHeader(header)
	}
	if w.err == nil {
		w.err = store.Copy(content, w.archive)
	}
}

func (w *writer) file(name string, data []byte) {
	w.entry(name, false, int64(len(data)), bytes.NewReader(data))
}

func (w *writer) object(name string, o registry.Object) {
	objects, executable := o.Provider.Objects(), o.Mode == filemode.Executable
	content, size, err := objects.Open(kindOf(o), o.ID)
	if w.err = cmp.Or(w.err, err); w.err != nil {
		return
	}
	var start bytes.Buffer
	if mayPoint(o.Mode, size) {
		content = io.TeeReader(content, &start)
	}
	w.entry(name, executable, size, content)
	if large, points := gitfetch.ParsePointer(o.ID, start.Bytes()); points && w.err == nil {
		file, err := objects.OpenLarge(large)
		if w.err = err; err == nil {
			w.entry("lfs"+strings.TrimPrefix(name, "files"), executable, large.Size, file)
			w.err = errors.Join(w.err, file.Close())
		}
	}
}

func mayPoint(mode filemode.FileMode, size int64) bool {
	return (mode == filemode.Regular || mode == filemode.Executable) && gitfetch.MayBePointer(size)
}
