//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// entry is a name in a folder that the broker holds open. It has no path if it is nothing of the broker's concern.
type entry struct {
	folder     int
	name, path string
	stat       unix.Stat_t
}

// kind is the type of file, or 0 if there is none.
func (e *entry) kind() uint32 { return e.stat.Mode & unix.S_IFMT }

func (e *entry) isDir() bool { return e.kind() == unix.S_IFDIR }

const asFolder = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC

// find returns, below one of the roots, what a caller's path names from one of its folders.
func (r *request) find(root int, from, address, flags uint64) entry {
	path := r.text(address)
	if path == "" {
		return entry{}
	}
	e := r.findIn(root, r.start(from, path), path)
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		return e
	}
	return r.follow(root, e)
}

// opened returns the file that the caller has open, if it still has a name.
func (r *request) opened(fd uint64) entry {
	return r.follow(r.writable, r.findIn(r.writable, unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", int32(fd))))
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
	path, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
	return path
}

func (r *request) findIn(root, start int, path string) entry {
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" || name == "." || name == ".." {
		dir, name = path+"/", ""
	}
	dir = pathOf(r.hold(unix.Openat2(start, dir+".", &unix.OpenHow{Flags: asFolder, Resolve: unix.RESOLVE_NO_MAGICLINKS})))
	if dir == "/proc/1/fd" { // /dev/stdout and the like, which lead the broker to its own
		dir, r.byDescriptor = r.about("fd"), true
	} else if dir == "" || within("/proc", dir) || r.isScratch(dir) {
		return entry{}
	}
	e := entry{path: filepath.Join(dir, name)}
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
		e = r.findIn(root, e.folder, string(target[:n]))
	}
	return e
}
