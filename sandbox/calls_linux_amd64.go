package sandbox

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

// olderCalls are the forms of some calls that take no folder, each as its newer form.
var olderCalls = map[uint32]func(a [6]uint64) (uint32, [6]uint64){
	unix.SYS_OPEN:   func(a [6]uint64) (uint32, [6]uint64) { return unix.SYS_OPENAT, [6]uint64{here, a[0], a[1], a[2]} },
	unix.SYS_MKDIR:  func(a [6]uint64) (uint32, [6]uint64) { return unix.SYS_MKDIRAT, [6]uint64{here, a[0], a[1]} },
	unix.SYS_UNLINK: func(a [6]uint64) (uint32, [6]uint64) { return unix.SYS_UNLINKAT, [6]uint64{here, a[0]} },
	unix.SYS_RMDIR: func(a [6]uint64) (uint32, [6]uint64) {
		return unix.SYS_UNLINKAT, [6]uint64{here, a[0], unix.AT_REMOVEDIR}
	},
	unix.SYS_RENAME:  func(a [6]uint64) (uint32, [6]uint64) { return unix.SYS_RENAMEAT, [6]uint64{here, a[0], here, a[1]} },
	unix.SYS_SYMLINK: func(a [6]uint64) (uint32, [6]uint64) { return unix.SYS_SYMLINKAT, [6]uint64{a[0], here, a[1]} },
	unix.SYS_CREAT: func(a [6]uint64) (uint32, [6]uint64) {
		return unix.SYS_OPENAT, [6]uint64{here, a[0], unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC, a[1]}
	},
}

// olderChmods take the mode second.
var olderChmods = []uint32{unix.SYS_CHMOD}
