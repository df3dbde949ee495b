//go:build amd64 || arm64

package sandbox

import (
	"io/fs"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// This file is what the broker does to files.

func (r *request) may(access Access, e entry) bool {
	return e.path != "" && r.Paths.allows(access, e.path, e.isDir())
}

// refuse words a denial that the kernel would give as "read-only file system".
func (r *request) refuse(e entry) error {
	if e.path == "" || r.byDescriptor {
		return errPassOn
	}
	return unix.EACCES
}

// masked applies the caller's umask to a mode.
func (r *request) masked(mode uint64) uint32 {
	umask, err := strconv.ParseUint(r.status("Umask"), 8, 32)
	if err != nil {
		umask = 0o077
	}
	return uint32(mode & 0o777 &^ umask)
}

func (r *request) open(from uint64, path string, flags int, mode uint64) error {
	const writing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	var lookup uint64
	if flags&(unix.O_NOFOLLOW|unix.O_EXCL) != 0 {
		lookup = unix.AT_SYMLINK_NOFOLLOW
	}
	if flags&unix.O_PATH != 0 {
		return errPassOn
	}
	if flags&writing != 0 {
		e := r.find(r.writable, from, path, lookup)
		if flags&(writing|unix.O_EXCL) != unix.O_CREAT || e.kind() != unix.S_IFREG {
			return r.openToWrite(e, flags, mode)
		}
		flags &^= unix.O_CREAT // it is there, and only to be read
	}
	e := r.find(r.sealed, from, path, lookup)
	if e.kind() != unix.S_IFREG && !e.isDir() { // a pipe or a device would be a way out
		return errPassOn
	}
	switch verdict := r.Paths.judge(Read, e.path, e.isDir()); {
	case verdict.Allowed:
		return r.give(e, flags, 0)
	case verdict.Grantable && !e.isDir() && !r.byDescriptor: // programs do without a package.json that is absent, but not one that is locked
		return unix.ENOENT
	}
	return errPassOn
}

func (r *request) openToWrite(e entry, flags int, mode uint64) error {
	exists := e.kind() != 0
	switch {
	case flags&unix.O_TMPFILE == unix.O_TMPFILE && e.path != "":
		return unix.EOPNOTSUPP // programs then make a file with a name, which can be judged
	case exists && e.kind() != unix.S_IFREG || !exists && flags&unix.O_CREAT == 0 || e.slashed:
		return errPassOn
	case !r.may(Write, e):
		return r.refuse(e)
	case flags&unix.O_ACCMODE != unix.O_WRONLY && !r.may(Read, e): // it may read back only what it writes
		if !exists {
			flags |= unix.O_EXCL
		} else if flags&(unix.O_TRUNC|unix.O_EXCL) == 0 || flags&(unix.O_TRUNC|unix.O_CREAT) == 0 {
			return r.refuse(e)
		}
	}
	return r.give(e, flags, r.masked(mode))
}

// give opens a file, and answers the call with it.
func (r *request) give(e entry, flags int, mode uint32) error {
	fd, err := unix.Openat(e.folder, e.name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
	if err != nil {
		return err
	}
	file := gift{id: r.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, fd: uint32(r.hold(fd, nil)), fdFlag: uint32(flags & unix.O_CLOEXEC)}
	if err := control(r.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &file); err != nil {
		return err
	}
	return errAnswered
}

// access has the caller hear what an open would do, which the kernel does not know.
func (r *request) access(e entry, mode uint32) error {
	switch {
	case e.kind() != unix.S_IFREG && !e.isDir():
		return errPassOn
	case mode&unix.R_OK != 0 && !e.isDir() && !r.may(Read, e),
		mode&unix.W_OK != 0 && !r.may(Write, e) && (!e.isDir() || !r.Paths.leadsToWriting(e.path)):
		return r.refuse(e)
	}
	return unix.Faccessat(e.folder, e.name, mode, 0)
}

func (r *request) truncate(e entry, length int64) error {
	if e.kind() != unix.S_IFREG || !r.may(Write, e) {
		return errPassOn
	}
	fd, err := unix.Openat(e.folder, e.name, unix.O_WRONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Ftruncate(r.hold(fd, nil), length)
}

func (r *request) makeFolder(e entry, mode uint64) error {
	switch {
	case e.path == "" || e.kind() != 0:
		return errPassOn
	case !r.Paths.allows(Write, e.path, true) && !r.Paths.leadsToWriting(e.path):
		return r.refuse(e)
	}
	return unix.Mkdirat(e.folder, e.name, r.masked(mode))
}

func (r *request) remove(e entry, flags int) error {
	switch {
	case e.dotted:
		return errPassOn
	case e.path != "" && e.kind() == 0:
		return unix.ENOENT
	case !r.may(Write, e):
		return r.refuse(e)
	}
	return unix.Unlinkat(e.folder, e.name, flags)
}

// symlink needs more than a file would, since it can stand for a folder with anything in it.
func (r *request) symlink(target string, e entry) error {
	if e.path == "" || !r.Paths.ownsAll(e.path) {
		return r.refuse(e)
	}
	return unix.Symlinkat(target, e.folder, e.name)
}

func (r *request) rename(from, to entry, flags uint) error {
	switch {
	case from.path == "" || to.path == "" || from.dotted || to.dotted:
		return errPassOn
	case from.kind() == 0:
		return unix.ENOENT
	case flags&^unix.RENAME_NOREPLACE != 0:
		return unix.EINVAL
	}
	if err := r.Paths.judgeMove(from.path, to.path); err != nil {
		return err
	}
	return unix.Renameat2(from.folder, from.name, to.folder, to.name, flags)
}

// judgeMove asks the rules about all that a rename would carry along, where it is and where it would be.
func (p *pathRules) judgeMove(from, to string) error {
	if p.find(func(a *area) bool { return a.Trusted && within(from, a.Base) }) != nil {
		return unix.EXDEV // what Landlock allows there would go with it
	}
	return filepath.WalkDir(from, func(old string, d fs.DirEntry, err error) error {
		moved := to + old[len(from):]
		switch {
		case err != nil:
			return err
		case !p.allows(Write, old, d.IsDir()) || !p.allows(Write, moved, d.IsDir()) || d.Type() == fs.ModeSymlink && !p.ownsAll(moved):
			return unix.EACCES
		case d.Type().IsRegular() && p.allows(Read, moved, false) && !p.allows(Read, old, false):
			return unix.EXDEV // a move would show what a copy cannot
		}
		return nil
	})
}
