//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// entry is a name in a folder that the broker holds open. It has no path if it is nothing of the broker's concern.
type entry struct {
	folder     int
	name, path string
	stat       unix.Stat_t
	// slashed is set if its path ended in a slash, and dotted if in . or ..
	slashed, dotted bool
}

// kind is the type of file, or 0 if there is none.
func (e *entry) kind() uint32 { return e.stat.Mode & unix.S_IFMT }

func (e *entry) isDir() bool { return e.kind() == unix.S_IFDIR }

const asFolder = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC

// find returns, below one of the roots, what a caller's path names from one of its folders.
func (r *request) find(root int, from uint64, path string, flags uint64) entry {
	if path == "" {
		return entry{}
	}
	e := r.findIn(root, r.start(from, path), r.theirs(path))
	e.slashed = strings.HasSuffix(path, "/")
	if flags&unix.AT_SYMLINK_NOFOLLOW == 0 {
		e = r.follow(root, e)
	}
	if e.slashed && e.kind() != 0 && !e.isDir() {
		return entry{}
	}
	return e
}

// descriptor is the path of a file that the caller has open.
func descriptor(fd uint64) string { return fmt.Sprint("/proc/self/fd/", int32(fd)) }

// theirs keeps a path that means "my own" from leading the broker to its own.
func (r *request) theirs(path string) string {
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		return r.about(rest)
	} else if rest, ok := strings.CutPrefix(path, "/dev/fd/"); ok {
		return r.about("fd/" + rest)
	}
	return path
}

// inScratch reports whether an open file is in one of the command's own folders.
func (b *broker) inScratch(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && slices.Contains(b.scratch, stat.Dev)
}

// start returns the folder that a caller's path starts from.
func (r *request) start(from uint64, path string) int {
	switch {
	case filepath.IsAbs(path):
		return unix.AT_FDCWD
	case int32(from) == unix.AT_FDCWD:
		return r.hold(unix.Open(r.about("cwd"), asFolder, 0))
	}
	return r.hold(unix.Open(r.about(fmt.Sprint("fd/", int32(from))), asFolder, 0))
}

// pathOf says where a file of the broker's is, or nothing.
func pathOf(fd int) string {
	path, _ := os.Readlink(descriptor(uint64(fd)))
	return path
}

func (r *request) findIn(root, start int, path string) entry {
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	dotted := name == "" || name == "." || name == ".."
	if dotted {
		dir, name = path+"/", ""
	}
	dir = pathOf(r.hold(unix.Openat(start, dir+".", asFolder, 0)))
	if within("/proc", dir) && filepath.Base(dir) == "fd" {
		r.byDescriptor = true
	} else if dir == "" || within("/proc", dir) || r.isScratch(dir) {
		return entry{}
	}
	e := entry{path: filepath.Join(dir, name), dotted: dotted}
	dir, e.name = filepath.Split(e.path)
	// The folder is opened anew by that path, which proves it one of this root's.
	e.folder = r.hold(unix.Openat2(root, "."+dir, &unix.OpenHow{Flags: asFolder, Resolve: unix.RESOLVE_NO_SYMLINKS}))
	if e.folder < 0 || e.name == "" || r.isScratch(e.path) {
		return entry{}
	}
	if unix.Fstatat(e.folder, e.name, &e.stat, unix.AT_SYMLINK_NOFOLLOW) != nil && r.byDescriptor {
		return entry{}
	}
	return e
}

// follow goes through any symlinks at a path's end.
func (r *request) follow(root int, e entry) entry {
	for hops := 0; e.kind() == unix.S_IFLNK; hops++ {
		target := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(e.folder, e.name, target)
		if err != nil || hops == mostLinks {
			return entry{}
		}
		e = r.findIn(root, e.folder, r.theirs(string(target[:n])))
	}
	return e
}
