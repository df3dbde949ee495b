//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// Landlock does not cover a file's mode, owner and times, and the standard streams are on no
// read-only mount. So the broker passes none of these calls on.

// alteration changes the file that a path of the broker's own leads to.
type alteration func(file string, stat *unix.Stat_t) error

// alter changes a file that may be written, or that is in one of the command's own folders.
func (r *request) alter(from uint64, path string, flags uint64, change alteration) error {
	if path == "" && flags&unix.AT_EMPTY_PATH != 0 {
		path, flags = descriptor(from), 0
	}
	e := r.find(r.writable, from, path, flags)
	allowed := r.may(Write, e)
	start, name, how := e.folder, e.name, unix.O_PATH|unix.O_CLOEXEC
	if !allowed {
		start, name = r.start(from, path), r.theirs(path)
	}
	if allowed || flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat(start, name, how, 0)
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(r.hold(fd, nil), &stat); err != nil {
		return err
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case allowed || r.inScratch(fd) || kind == unix.S_IFREG && stat.Nlink == 0:
		return change(descriptor(uint64(fd)), &stat)
	case kind == unix.S_IFCHR || kind == unix.S_IFIFO: // as in cp -p FILE /dev/stdout, where nothing depends on it
		return nil
	}
	return unix.EACCES
}

func setMode(mode uint64) alteration {
	return func(file string, stat *unix.Stat_t) error {
		// A program that it leaves behind must not run as the user for whoever starts it.
		if mode&(unix.S_ISUID|unix.S_ISGID) != 0 && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			return unix.EPERM
		}
		return unix.Chmod(file, uint32(mode))
	}
}

// setOwner changes none. It answers as tar and cp -p expect: root may give a file to anyone, and others to who has it.
func setOwner(user, group uint64) alteration {
	stays := func(asked uint64, has uint32) bool { return int32(asked) == -1 || uint32(asked) == has }
	return func(_ string, stat *unix.Stat_t) error {
		if unix.Getuid() == 0 || stays(user, stat.Uid) && stays(group, stat.Gid) {
			return nil
		}
		return unix.EPERM
	}
}

func (r *request) setTimes(address uint64) alteration {
	return func(file string, _ *unix.Stat_t) error {
		var times []unix.Timespec // none stands for now
		if address != 0 {
			times = make([]unix.Timespec, 2)
			if _, err := binary.Decode(r.memory(address, binary.Size(times)), binary.NativeEndian, times); err != nil {
				return unix.EFAULT
			}
		}
		return unix.UtimesNanoAt(unix.AT_FDCWD, file, times, 0)
	}
}
