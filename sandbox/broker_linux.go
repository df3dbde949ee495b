//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// broker makes the changes to files that the rules allow, in the command's place.
//
// Landlock can only allow a whole folder, with any name in it. So it allows the command no
// change outside its temporary folder, and a call that the broker passes on simply fails
// there. The broker acts on its own copy of each path, and on folders that it holds open, so
// nothing that the command does meanwhile can make it change another file than it judged.
type broker struct {
	*order
	listener int
}

// The kernel's struct seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	question struct {
		id                 uint64
		thread, _, call, _ uint32
		_                  uint64
		args               [6]uint64
	}
	answer struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	gift struct {
		id                   uint64
		flags, fd, _, fdFlag uint32
	}
)

// here is AT_FDCWD, as a register holds it.
const here = uint64(1<<32 + unix.AT_FDCWD)

var (
	errPassOn   = errors.New("left to the kernel")
	errAnswered = errors.New("answered with a file")
)

func control[T any](fd int, request uintptr, argument *T) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument))); errno != 0 {
		return errno
	}
	return nil
}

func (b *broker) serve() {
	for {
		var q question
		if err := control(b.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &q); errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil {
			return
		}
		r, a := &request{broker: b, question: q}, answer{id: q.id}
		err := r.perform()
		for _, fd := range r.held {
			_ = unix.Close(fd)
		}
		if errno, failed := errors.AsType[unix.Errno](err); failed {
			a.errno = -int32(errno)
		} else if errors.Is(err, errAnswered) {
			continue
		} else if err != nil {
			a.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		_ = control(b.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &a) // the caller may have been killed
	}
}

// request is one call.
type request struct {
	*broker
	question
	held []int
}

// entry is a name in a folder that the broker holds open.
type entry struct {
	folder     int
	name, path string
	kind       uint32 // 0 if there is no such file
}

func (e entry) isDir() bool { return e.kind == unix.S_IFDIR }

func (r *request) perform() error {
	call, a := r.call, r.args
	if newer, older := olderCalls[call]; older {
		call, a = newer(a)
	}
	switch call {
	case unix.SYS_OPENAT:
		return r.open(a[0], a[1], int(int32(a[2])), uint32(a[3]))
	case unix.SYS_TRUNCATE:
		if e := r.follow(here, a[0]); e.kind == unix.S_IFREG && r.Paths.allows(Write, e.path, false) {
			return unix.Ftruncate(r.hold(unix.Openat(e.folder, e.name, unix.O_WRONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)), int64(a[1]))
		}
	case unix.SYS_MKDIRAT:
		if e := r.find(a[0], r.text(a[1])); r.mayChange(e, true) {
			return unix.Mkdirat(e.folder, e.name, r.masked(uint32(a[2])))
		}
	case unix.SYS_UNLINKAT:
		if e := r.find(a[0], r.text(a[1])); r.mayChange(e, e.isDir()) {
			return unix.Unlinkat(e.folder, e.name, int(a[2]&unix.AT_REMOVEDIR))
		}
	case unix.SYS_SYMLINKAT: // it can stand for a folder with anything in it
		if e := r.find(a[1], r.text(a[2])); r.mayChange(e, true) && r.Paths.ownsAll(e.path) {
			return unix.Symlinkat(r.text(a[0]), e.folder, e.name)
		}
	case unix.SYS_RENAMEAT:
		return r.rename(r.find(a[0], r.text(a[1])), r.find(a[2], r.text(a[3])), 0)
	case unix.SYS_RENAMEAT2:
		return r.rename(r.find(a[0], r.text(a[1])), r.find(a[2], r.text(a[3])), uint(uint32(a[4])))
	}
	return errPassOn
}

func (r *request) mayChange(e entry, isDir bool) bool {
	return e.name != "" && r.Paths.allows(Write, e.path, isDir)
}

func (r *request) open(from, address uint64, flags int, mode uint32) error {
	if flags&writing == 0 || flags&(unix.O_PATH|unix.O_DIRECTORY) != 0 {
		return errPassOn
	}
	var e entry
	if flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0 {
		e = r.follow(from, address)
	} else {
		e = r.find(from, r.text(address))
	}
	switch {
	case !r.mayChange(e, false) || e.kind != 0 && e.kind != unix.S_IFREG:
		return errPassOn
	case flags&unix.O_ACCMODE != unix.O_WRONLY && !r.Paths.allows(Read, e.path, false): // it may read back only what it writes
		if e.kind != 0 && flags&unix.O_TRUNC == 0 {
			return errPassOn
		} else if e.kind == 0 {
			flags |= unix.O_EXCL
		}
	}
	fd, err := unix.Openat(e.folder, e.name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, r.masked(mode))
	if r.hold(fd, err); err != nil {
		return err
	}
	if err := control(r.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &gift{id: r.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, fd: uint32(fd), fdFlag: uint32(flags & unix.O_CLOEXEC)}); err != nil {
		return err
	}
	return errAnswered
}

func (r *request) rename(from, to entry, flags uint) error {
	p, whole := &r.Paths, from.kind != unix.S_IFREG
	switch {
	case flags&^unix.RENAME_NOREPLACE != 0 || from.kind == 0 || !r.mayChange(from, from.isDir()) || !r.mayChange(to, whole):
		return errPassOn
	case p.allows(Read, to.path, whole) && !p.allows(Read, from.path, whole):
		return unix.EXDEV // a move would show what a copy cannot
	case whole && (!p.ownsAll(from.path) || !p.ownsAll(to.path) || slices.ContainsFunc(r.Mounts, func(m mount) bool { return within(from.path, m.Path) })):
		return unix.EACCES // it would carry something guarded along, or into place
	}
	return unix.Renameat2(from.folder, from.name, to.folder, to.name, flags)
}

func (r *request) hold(fd int, err error) int {
	if err != nil {
		return -1
	}
	r.held = append(r.held, fd)
	return fd
}

func (r *request) about(file string) string { return fmt.Sprint("/proc/", r.thread, "/", file) }

// text returns a string of the caller's, or nothing.
func (r *request) text(address uint64) string {
	const page = 4096
	buffer := make([]byte, unix.PathMax)
	first := page - int(address%page) // the next page may not exist
	n, _ := unix.ProcessVMReadv(int(r.thread), []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}},
		[]unix.RemoteIovec{{Base: uintptr(address), Len: first}, {Base: uintptr(address) + uintptr(first), Len: len(buffer) - first}}, 0)
	return string(buffer[:max(bytes.IndexByte(buffer[:max(n, 0)], 0), 0)])
}

// masked applies the caller's umask to a mode.
func (r *request) masked(mode uint32) uint32 {
	status, _ := os.ReadFile(r.about("status"))
	_, line, _ := strings.Cut(string(status), "\nUmask:\t")
	umask, err := strconv.ParseUint(line[:min(4, len(line))], 8, 32)
	if err != nil {
		umask = 0o077
	}
	return mode & 0o777 &^ uint32(umask)
}

// find returns what a caller's path names. Its name is empty if that is nothing of the broker's concern.
func (r *request) find(from uint64, path string) entry {
	start := "cwd"
	if int32(from) != unix.AT_FDCWD && !filepath.IsAbs(path) {
		start = fmt.Sprint("fd/", int32(from))
	}
	return r.findIn(r.hold(unix.Open(r.about(start), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)), path)
}

func (r *request) findIn(start int, path string) entry {
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	folder := r.hold(unix.Openat2(start, dir+".", &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}))
	real, err := os.Readlink(fmt.Sprint("/proc/self/fd/", folder))
	if err != nil || name == "" || name == "." || name == ".." || within(r.Temp, real) {
		return entry{}
	}
	// The folder is opened anew by that path, which proves it one of this file system's.
	e := entry{folder: r.hold(unix.Openat2(unix.AT_FDCWD, real, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}))}
	var stat unix.Stat_t
	if e.folder < 0 {
		return entry{}
	} else if unix.Fstatat(e.folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
		e.kind = stat.Mode & unix.S_IFMT
	}
	e.name, e.path = name, filepath.Join(real, name)
	return e
}

// follow is find, through any symlink at the path's end.
func (r *request) follow(from, address uint64) entry {
	e := r.find(from, r.text(address))
	for hops := 0; e.kind == unix.S_IFLNK && hops < 8; hops++ {
		target := make([]byte, unix.PathMax)
		n, _ := unix.Readlinkat(e.folder, e.name, target)
		e = r.findIn(e.folder, string(target[:max(n, 0)]))
	}
	return e
}
