package sandbox

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

// This processor has only the newer forms of the calls.
var (
	olderCalls  map[uint32]func(a [6]uint64) (uint32, [6]uint64)
	olderChmods []uint32
)
