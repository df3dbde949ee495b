//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A network namespace does not hide a socket that has a name in a folder, so the broker makes every connection.

// judgeSocket refuses the families that know no namespace, such as vsock, and a Unix socket that can send without connecting.
func judgeSocket(family, kind int32) error {
	kind &^= unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK
	if family == unix.AF_INET || family == unix.AF_INET6 || family == unix.AF_NETLINK ||
		family == unix.AF_UNIX && (kind == unix.SOCK_STREAM || kind == unix.SOCK_SEQPACKET) {
		return errPassOn
	}
	return unix.EPERM
}

// connect never passes a call on, since the caller could then change the address.
func (r *request) connect(fd int, at uint64, length uint32) error {
	const familySize = 2
	address := r.memory(at, int(min(length, unix.SizeofSockaddrAny)))
	if len(address) < familySize {
		return unix.EINVAL
	}
	process, _ := strconv.Atoi(r.status("Tgid"))
	socket := r.hold(unix.PidfdGetfd(r.hold(unix.PidfdOpen(process, 0)), fd, 0))
	if name, _, _ := bytes.Cut(address[familySize:], []byte{0}); binary.NativeEndian.Uint16(address) == unix.AF_UNIX && len(name) > 0 {
		file, err := unix.Openat(r.start(here, string(name)), string(name), unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		} else if !r.inScratch(r.hold(file, nil)) {
			return unix.EACCES
		}
		return unix.Connect(socket, &unix.SockaddrUnix{Name: descriptor(uint64(file))})
	}
	if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))); errno != 0 {
		return errno
	}
	return nil
}
