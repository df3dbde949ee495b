package sandbox

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

// olderCalls is empty: this processor has only the newer forms of the calls.
var olderCalls map[uint32]func(a arguments) (uint32, arguments)
