package sandbox

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

// olderCalls are the forms of some calls that take no folder, each as its newer form.
var olderCalls = map[uint32]func(a arguments) (uint32, arguments){
	unix.SYS_OPEN:    func(a arguments) (uint32, arguments) { return unix.SYS_OPENAT, arguments{here, a[0], a[1], a[2]} },
	unix.SYS_ACCESS:  func(a arguments) (uint32, arguments) { return unix.SYS_FACCESSAT, arguments{here, a[0], a[1]} },
	unix.SYS_MKDIR:   func(a arguments) (uint32, arguments) { return unix.SYS_MKDIRAT, arguments{here, a[0], a[1]} },
	unix.SYS_UNLINK:  func(a arguments) (uint32, arguments) { return unix.SYS_UNLINKAT, arguments{here, a[0]} },
	unix.SYS_RENAME:  func(a arguments) (uint32, arguments) { return unix.SYS_RENAMEAT, arguments{here, a[0], here, a[1]} },
	unix.SYS_SYMLINK: func(a arguments) (uint32, arguments) { return unix.SYS_SYMLINKAT, arguments{a[0], here, a[1]} },
	unix.SYS_CHMOD:   func(a arguments) (uint32, arguments) { return unix.SYS_FCHMODAT, arguments{here, a[0], a[1]} },
	unix.SYS_CHOWN:   func(a arguments) (uint32, arguments) { return unix.SYS_FCHOWNAT, arguments{here, a[0], a[1], a[2]} },
	unix.SYS_LCHOWN: func(a arguments) (uint32, arguments) {
		return unix.SYS_FCHOWNAT, arguments{here, a[0], a[1], a[2], unix.AT_SYMLINK_NOFOLLOW}
	},
	unix.SYS_RMDIR: func(a arguments) (uint32, arguments) {
		return unix.SYS_UNLINKAT, arguments{here, a[0], unix.AT_REMOVEDIR}
	},
	unix.SYS_CREAT: func(a arguments) (uint32, arguments) {
		return unix.SYS_OPENAT, arguments{here, a[0], unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC, a[1]}
	},
}
