//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// broker opens and changes the files that the rules allow, in the command's place.
//
// Landlock can only allow a whole folder, with any name in it. So it allows the command nothing
// of the user's, and a call that the broker passes on simply fails there. The broker acts on its
// own copy of each path, one call at a time, so nothing that the command does meanwhile can make
// it touch another file than it judged.
type broker struct {
	*order
	listener int
	// The cell's root, as the command has it and as only the broker does. A file that is opened
	// for reading comes from the first, so that not even its mode can be changed.
	sealed, writable int
	// scratch are the devices of the folders that are the command's alone.
	scratch []uint64
}

// The kernel's struct seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	question struct {
		id                 uint64
		thread, _, call, _ uint32
		_                  uint64
		args               arguments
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

type arguments [6]uint64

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
	// If a signal interrupted the giving of a file, the caller's open would return 0.
	runtime.LockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &unix.Sigset_t{Val: [16]uint64{^uint64(1<<(unix.SIGSEGV-1) | 1<<(unix.SIGBUS-1) | 1<<(unix.SIGFPE-1))}}, nil)
	// Since Linux 6.6 the caller and the broker can take turns on one processor, which is much quicker.
	_ = unix.IoctlSetInt(b.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		r := &request{broker: b}
		switch err := control(b.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &r.question); {
		case errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT):
		case err != nil:
			return
		case r.call == unix.SYS_CONNECT: // it may wait for another call
			go r.answer()
		default:
			r.answer()
		}
	}
}

// request is one call.
type request struct {
	*broker
	question
	held []int
	// byDescriptor is set once a path has led through one of the caller's open files.
	byDescriptor bool
}

func (r *request) answer() {
	err, a := r.perform(), answer{id: r.id}
	for _, fd := range r.held {
		_ = unix.Close(fd)
	}
	switch errno, failed := errors.AsType[unix.Errno](err); {
	case failed:
		a.errno = -int32(errno)
	case errors.Is(err, errAnswered):
		return
	case errors.Is(err, errPassOn):
		a.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case err != nil:
		a.errno = -int32(unix.EACCES)
	}
	_ = control(r.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &a) // the caller may have been killed
}

// brokered are the calls that perform knows, beside olderCalls.
var brokered = []uint32{
	unix.SYS_OPENAT, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_TRUNCATE, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_SYMLINKAT,
	unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT,
	unix.SYS_UTIMENSAT, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR, unix.SYS_CONNECT,
}

func (r *request) perform() error {
	call, a := r.call, r.args
	if newer, older := olderCalls[call]; older {
		call, a = newer(a)
	}
	const itself = unix.AT_SYMLINK_NOFOLLOW
	toChange := func(from, address, flags uint64) entry { return r.find(r.writable, from, r.text(address), flags) }
	switch call {
	case unix.SYS_OPENAT:
		return r.open(a[0], r.text(a[1]), int(int32(a[2])), a[3])
	case unix.SYS_FACCESSAT:
		return r.access(toChange(a[0], a[1], 0), uint32(a[2]))
	case unix.SYS_FACCESSAT2:
		return r.access(toChange(a[0], a[1], a[3]), uint32(a[2]))
	case unix.SYS_TRUNCATE:
		return r.truncate(toChange(here, a[0], 0), int64(a[1]))
	case unix.SYS_MKDIRAT:
		return r.makeFolder(toChange(a[0], a[1], itself), a[2])
	case unix.SYS_UNLINKAT:
		return r.remove(toChange(a[0], a[1], itself), int(a[2]&unix.AT_REMOVEDIR))
	case unix.SYS_SYMLINKAT:
		return r.symlink(r.text(a[0]), toChange(a[1], a[2], itself))
	case unix.SYS_RENAMEAT:
		return r.rename(toChange(a[0], a[1], itself), toChange(a[2], a[3], itself), 0)
	case unix.SYS_RENAMEAT2:
		return r.rename(toChange(a[0], a[1], itself), toChange(a[2], a[3], itself), uint(uint32(a[4])))
	case unix.SYS_FCHMOD:
		return r.alter(here, descriptor(a[0]), 0, setMode(a[1]))
	case unix.SYS_FCHMODAT:
		return r.alter(a[0], r.text(a[1]), 0, setMode(a[2]))
	case unix.SYS_FCHMODAT2:
		return r.alter(a[0], r.text(a[1]), a[3], setMode(a[2]))
	case unix.SYS_FCHOWN:
		return r.alter(here, descriptor(a[0]), 0, setOwner(a[1], a[2]))
	case unix.SYS_FCHOWNAT:
		return r.alter(a[0], r.text(a[1]), a[4], setOwner(a[2], a[3]))
	case unix.SYS_UTIMENSAT:
		if a[1] == 0 {
			return r.alter(here, descriptor(a[0]), 0, r.setTimes(a[2]))
		}
		return r.alter(a[0], r.text(a[1]), a[3], r.setTimes(a[2]))
	case unix.SYS_SOCKET, unix.SYS_SOCKETPAIR:
		return judgeSocket(int32(a[0]), int32(a[1]))
	case unix.SYS_CONNECT:
		return r.connect(int(int32(a[0])), a[1], uint32(a[2]))
	}
	return unix.ENOSYS
}

// hold keeps a file that was just opened until the call is answered. After an error it returns -1, on which any use fails.
func (r *request) hold(fd int, err error) int {
	if err != nil {
		return -1
	}
	r.held = append(r.held, fd)
	return fd
}

func (r *request) about(file string) string { return fmt.Sprint("/proc/", r.thread, "/", file) }

// status returns one field of what the kernel says of the caller.
func (r *request) status(field string) string {
	all, _ := os.ReadFile(r.about("status"))
	_, rest, _ := strings.Cut(string(all), "\n"+field+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// memory returns the caller's, up to a length or to where it ends.
func (r *request) memory(address uint64, length int) []byte {
	const page = 4096
	buffer := make([]byte, length+1)
	first := min(length, page-int(address%page))
	n, _ := unix.ProcessVMReadv(int(r.thread), []unix.Iovec{{Base: &buffer[0], Len: uint64(length)}},
		[]unix.RemoteIovec{{Base: uintptr(address), Len: first}, {Base: uintptr(address) + uintptr(first), Len: length - first}}, 0)
	return buffer[:max(n, 0)]
}

// text returns a string of the caller's, or nothing.
func (r *request) text(address uint64) string {
	for _, length := range []int{256, unix.PathMax} {
		if text, _, ended := bytes.Cut(r.memory(address, length), []byte{0}); ended {
			return string(text)
		}
	}
	return ""
}
