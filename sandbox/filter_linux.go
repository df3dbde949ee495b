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
	pass        = unix.SECCOMP_RET_ALLOW
	refuse      = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent      = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	unsupported = unix.SECCOMP_RET_ERRNO | uint32(unix.EOPNOTSUPP)
	ask         = unix.SECCOMP_RET_USER_NOTIF

	// Where struct seccomp_data has them.
	numberAt, architectureAt, argumentsAt = 0, 4, 16
)

// program is a seccomp filter. It closes what namespaces and Landlock leave open, and sends calls on files and sockets to the broker.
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

func newProgram() program {
	const x32 = 0x40000000
	is := func(value uint32) bpf.JumpIf { return bpf.JumpIf{Cond: bpf.JumpEqual, Val: value} }
	p := program{
		bpf.LoadAbsolute{Off: architectureAt, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: architecture, SkipTrue: 1}, bpf.RetConstant{Val: absent},
		bpf.LoadAbsolute{Off: numberAt, Size: 4}, bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32, SkipTrue: 1}, bpf.RetConstant{Val: absent},
	}
	// A ring could make any call unseen.
	p.always(absent, unix.SYS_IO_URING_SETUP, unix.SYS_OPENAT2, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG)
	// Programs that copy files do without these, where a read-only file system would stop them.
	p.always(unsupported, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR)
	p.on(unix.SYS_IOCTL, 1, refuse, pass, is(unix.TIOCSTI), is(unix.TIOCLINUX)) // they type into the user's terminal
	p.always(ask, brokered...)
	p.always(ask, slices.Sorted(maps.Keys(olderCalls))...)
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
