//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fence is a Landlock ruleset. go-landlock would put it on every thread, but the broker must stay outside it.
type fence struct {
	fd      int
	handled uint64
}

const (
	mayList  = unix.LANDLOCK_ACCESS_FS_READ_DIR
	mayRead  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	mayWrite = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	mayDoAll = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
)

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

func newFence() (*fence, error) {
	const withTruncation = 3
	if version := landlockVersion(); version < withTruncation {
		return nil, fmt.Errorf("the kernel has Landlock version %d, and version %d (Linux 6.2) is needed", version, withTruncation)
	}
	f := &fence{handled: mayDoAll}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&f.handled)), unsafe.Sizeof(f.handled), 0)
	if f.fd = int(fd); errno != 0 {
		return nil, errno
	}
	// /dev/stdout and the like open the streams anew, for what they were opened for already.
	for stream := range 3 {
		var stat unix.Stat_t
		if flags, err := unix.FcntlInt(uintptr(stream), unix.F_GETFL, 0); err == nil && unix.Fstat(stream, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			_ = f.allow(stream, []uint64{mayRead, mayWrite, mayRead | mayWrite, 0}[flags&unix.O_ACCMODE]) // a pipe needs no rule, and takes none
		}
	}
	return f, nil
}

// allow gives rights to a file, or to all that is below a folder.
func (f *fence) allow(fd int, rights uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	if rights == 0 {
		return nil
	} else if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(f.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// enclose puts the calling thread, and all that it starts, behind the fence with no privilege over the cell.
func (f *fence) enclose() error {
	errs := []error{unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)}
	// Root must still get into the folders of a project that another user owns.
	var kept [2]unix.CapUserData
	if unix.Getuid() == 0 {
		kept[0] = unix.CapUserData{Effective: 1 << unix.CAP_DAC_OVERRIDE, Permitted: 1 << unix.CAP_DAC_OVERRIDE}
	}
	for capability := uintptr(0); ; capability++ {
		if kept[0].Permitted>>capability&1 == 1 {
			continue
		} else if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return err
		}
	}
	errs = append(errs, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &kept[0]))
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(f.fd), 0, 0); errno != 0 {
		errs = append(errs, errno)
	}
	return errors.Join(errs...)
}
