//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const (
	pass   = unix.SECCOMP_RET_ALLOW
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	ask    = unix.SECCOMP_RET_USER_NOTIF

	// Where struct seccomp_data has them.
	numberAt, architectureAt, argumentsAt = 0, 4, 16
	// writing are the flags with which an open can change something.
	writing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
)

// program is a seccomp filter. It closes what namespaces and Landlock leave open, and sends changes of files to the broker.
type program []bpf.Instruction

// on answers a call with then if any of the tests holds for one of its arguments, and else with otherwise.
func (p *program) on(call uint32, argument int, then, otherwise uint32, tests ...bpf.JumpIf) {
	*p = append(*p, bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: call, SkipTrue: uint8(len(tests) + 3)}, bpf.LoadAbsolute{Off: uint32(argumentsAt + 8*argument), Size: 4})
	for i, test := range tests {
		test.SkipTrue = uint8(len(tests) - i)
		*p = append(*p, test)
	}
	*p = append(*p, bpf.RetConstant{Val: otherwise}, bpf.RetConstant{Val: then})
}

func (p *program) always(answer uint32, calls ...uint32) {
	for _, call := range calls {
		*p = append(*p, bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: call, SkipTrue: 1}, bpf.RetConstant{Val: answer})
	}
}

func newProgram(brokered bool) program {
	const x32 = 0x40000000
	is := func(value uint32) bpf.JumpIf { return bpf.JumpIf{Cond: bpf.JumpEqual, Val: value} }
	has := func(bits uint32) bpf.JumpIf { return bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: bits} }
	p := program{
		bpf.LoadAbsolute{Off: architectureAt, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: architecture, SkipTrue: 1}, bpf.RetConstant{Val: absent},
		bpf.LoadAbsolute{Off: numberAt, Size: 4}, bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32, SkipTrue: 1}, bpf.RetConstant{Val: absent},
	}
	// Other families, such as vsock, know no namespace. A ring could make such a socket unseen.
	p.on(unix.SYS_SOCKET, 0, pass, refuse, is(unix.AF_UNIX), is(unix.AF_INET), is(unix.AF_INET6), is(unix.AF_NETLINK))
	p.always(absent, unix.SYS_IO_URING_SETUP, unix.SYS_OPENAT2, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG)
	p.on(unix.SYS_IOCTL, 1, refuse, pass, is(unix.TIOCSTI), is(unix.TIOCLINUX)) // they type into the user's terminal
	// A program that it leaves behind must not run as the user for whoever starts it.
	for _, call := range append([]uint32{unix.SYS_FCHMOD}, olderChmods...) {
		p.on(call, 1, refuse, pass, has(unix.S_ISUID))
	}
	p.on(unix.SYS_FCHMODAT, 2, refuse, pass, has(unix.S_ISUID))
	p.on(unix.SYS_FCHMODAT2, 2, refuse, pass, has(unix.S_ISUID))
	if brokered {
		p.on(unix.SYS_OPENAT, 2, ask, pass, has(writing))
		p.always(ask, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_SYMLINKAT, unix.SYS_TRUNCATE)
		p.always(ask, slices.Sorted(maps.Keys(olderCalls))...)
	}
	return append(p, bpf.RetConstant{Val: pass})
}

// install puts the filter on the calling thread, and returns where its questions arrive.
func (p program) install() (listener int, err error) {
	raw, err := bpf.Assemble(p)
	if err != nil {
		return -1, err
	}
	filter := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV // or a signal would have a change made twice
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return -1, fmt.Errorf("seccomp is not available: %w", errno)
	}
	return int(fd), nil
}
