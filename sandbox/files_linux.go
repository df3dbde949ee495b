//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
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

func (r *request) open(from, address uint64, flags int, mode uint64) error {
	const writing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	var lookup uint64
	if flags&(unix.O_NOFOLLOW|unix.O_EXCL) != 0 {
		lookup = unix.AT_SYMLINK_NOFOLLOW
	}
	if flags&unix.O_PATH != 0 {
		return errPassOn
	} else if flags&writing != 0 {
		return r.openToWrite(r.find(r.writable, from, address, lookup), flags, mode)
	}
	e := r.find(r.sealed, from, address, lookup)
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
	case exists && e.kind() != unix.S_IFREG || !exists && flags&unix.O_CREAT == 0:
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
	p, whole := &r.Paths, from.kind() != unix.S_IFREG
	switch {
	case from.path == "" || to.path == "":
		return errPassOn
	case from.kind() == 0:
		return unix.ENOENT
	case flags&^unix.RENAME_NOREPLACE != 0:
		return unix.EINVAL
	case !r.may(Write, from) || !p.allows(Write, to.path, whole):
		return unix.EACCES
	case whole && (!p.ownsAll(from.path) || !p.ownsAll(to.path) || p.holdsGuarded(from.path)):
		return unix.EACCES // it would carry something guarded along, or into place
	case from.isDir() && p.showsAny(to.path) && !p.showsAll(from.path), !whole && p.allows(Read, to.path, false) && !r.may(Read, from):
		return unix.EXDEV // a move would show what a copy cannot
	}
	return unix.Renameat2(from.folder, from.name, to.folder, to.name, flags)
}

// holdsGuarded reports whether anything in a folder may not be written, or is read without the broker.
func (p *pathRules) holdsGuarded(dir string) bool {
	if p.find(func(a *area) bool { return a.Trusted && within(dir, a.Base) }) != nil {
		return true
	}
	return filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && (isSecret(d.Name(), d.IsDir()) || isProtected(d.Name())) {
			return fs.ErrPermission
		}
		return err
	}) != nil
}

func (r *request) setMode(e entry, mode uint32) error {
	switch {
	case mode&unix.S_ISUID != 0: // a program that it leaves behind must not run as the user for whoever starts it
		return unix.EPERM
	case e.kind() != unix.S_IFREG && !e.isDir():
		return errPassOn
	case !r.may(Write, e):
		return r.refuse(e)
	}
	return unix.Fchmodat(e.folder, e.name, mode, 0)
}

// setOwner changes none, but lets tar and cp -p give a file to the owner that it has.
func (r *request) setOwner(e entry, user, group uint32) error {
	const keep = ^uint32(0)
	switch {
	case e.kind() == 0 || !r.may(Write, e):
		return errPassOn
	case user != keep && user != e.stat.Uid || group != keep && group != e.stat.Gid:
		return unix.EPERM
	}
	return nil
}

func (r *request) setTimes(e entry, address uint64) error {
	if e.kind() == 0 || !r.may(Write, e) {
		return errPassOn
	}
	var times []unix.Timespec // none stands for now
	if address != 0 {
		times = make([]unix.Timespec, 2)
		if _, err := binary.Decode(r.memory(address, binary.Size(times)), binary.NativeEndian, times); err != nil {
			return unix.EFAULT
		}
	}
	return unix.UtimesNanoAt(e.folder, e.name, times, unix.AT_SYMLINK_NOFOLLOW)
}
