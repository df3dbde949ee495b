//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// builder makes the cell's file system: an empty one, into which the planned paths are mounted from the real one.
type builder struct {
	outer, root int      // the two roots
	scratch     []uint64 // the devices of the private folders
	fence       *fence
}

// open finds a path below a root. It follows no symlink, so that none made since the planning can redirect a mount.
func open(root int, path string) (int, error) {
	return unix.Openat2(root, "."+path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func newFileSystem(kind string, attributes int, options ...string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer func() { _ = unix.Close(config) }()
	for pair := range slices.Chunk(options, 2) {
		err = errors.Join(err, unix.FsconfigSetString(config, pair[0], pair[1]))
	}
	if err = errors.Join(err, unix.FsconfigCreate(config)); err != nil {
		return -1, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attributes|unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
}

// newBuilder does what does not depend on the rules, while those are still being worked out.
func newBuilder() (b *builder, err error) {
	b = &builder{}
	if b.fence, err = newFence(); err != nil {
		return nil, err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, fmt.Errorf("mounts are not allowed in a user namespace: %w", err)
	}
	if b.outer, err = unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return nil, err
	}
	proc, err := newFileSystem("proc", unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NOEXEC, "hidepid", "ptraceable")
	if err != nil {
		return nil, fmt.Errorf("a /proc of its own cannot be mounted: %w", err)
	}
	if b.root, err = newFileSystem("tmpfs", 0, "mode", "0755"); err != nil {
		return nil, err
	}
	// No rule can name /proc, so it is free to stage the new root.
	errs := []error{unix.MoveMount(b.root, "", unix.AT_FDCWD, "/proc", unix.MOVE_MOUNT_F_EMPTY_PATH),
		b.attach(proc, "/proc", true), b.fence.allow(proc, mayRead|mayList), b.private(sharedMemory)}
	for _, device := range devices {
		errs = append(errs, b.bind(mount{Path: device}, 0), b.allow(device, mayRead|mayWrite))
	}
	for i, stream := range streams {
		errs = append(errs, b.symlink(link{stream, fmt.Sprint("/proc/self/fd/", i)}))
	}
	return b, errors.Join(append(errs, b.symlink(link{"/dev/fd", "/proc/self/fd"}))...)
}

// place returns a path in the new root, which it makes if need be.
func (b *builder) place(path string, isDir bool) (int, error) {
	fd, err := open(b.root, path)
	if !errors.Is(err, unix.ENOENT) {
		return fd, err
	}
	parent, err := b.place(filepath.Dir(path), true)
	if err != nil {
		return -1, err
	}
	defer func() { _ = unix.Close(parent) }()
	if isDir {
		err = unix.Mkdirat(parent, filepath.Base(path), 0o755)
	} else {
		err = unix.Mknodat(parent, filepath.Base(path), unix.S_IFREG, 0)
	}
	if err != nil {
		return -1, err
	}
	return open(b.root, path)
}

func (b *builder) attach(tree int, path string, isDir bool) error {
	at, err := b.place(path, isDir)
	if err != nil {
		return err
	}
	return errors.Join(unix.MoveMount(tree, "", at, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH), unix.Close(at))
}

func (b *builder) bind(m mount, attributes uint64) error {
	source, err := open(b.outer, m.Path)
	if err != nil {
		return err
	}
	tree, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if _ = unix.Close(source); err != nil {
		return err
	}
	defer func() { _ = unix.Close(tree) }()
	if !m.Writable {
		attributes |= unix.MOUNT_ATTR_RDONLY
	}
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes | unix.MOUNT_ATTR_NOSUID}); err != nil {
		return err
	}
	return b.attach(tree, m.Path, m.IsDir)
}

// allow gives rights to a path in the new root, and to a folder the right to be listed.
func (b *builder) allow(path string, rights uint64) error {
	fd, err := open(b.root, path)
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		rights |= mayList
	}
	return errors.Join(b.fence.allow(fd, rights), unix.Close(fd))
}

// private makes a folder in memory that the command may do anything in.
func (b *builder) private(path string) error {
	scratch, err := newFileSystem("tmpfs", 0, "mode", "1777")
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	err = unix.Fstat(scratch, &stat)
	b.scratch = append(b.scratch, stat.Dev)
	return errors.Join(err, b.attach(scratch, path, true), b.fence.allow(scratch, mayDoAll))
}

func (b *builder) symlink(l link) error {
	parent, err := b.place(filepath.Dir(l.Path), true)
	if err != nil {
		return err
	}
	return errors.Join(unix.Symlinkat(l.Target, parent, filepath.Base(l.Path)), unix.Close(parent))
}

func seal(from int, path string, flags uint) error {
	return unix.MountSetattr(from, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// build finishes the file system, and moves the process into it. The real one is then out of reach.
func (b *builder) build(o *order) error {
	// Names are made before any mount, so that none can land in a real folder.
	project, err := b.place(o.Paths.Project, true)
	if err := errors.Join(err, unix.Close(project)); err != nil {
		return err
	}
	for _, l := range o.Links {
		if !slices.ContainsFunc(o.Mounts, func(m mount) bool { return within(m.Path, l.Path) }) {
			_ = b.symlink(l) // several paths may lead through the same one
		}
	}
	for _, m := range o.Mounts {
		if err := b.bind(m, unix.MOUNT_ATTR_NODEV); err != nil {
			return &os.PathError{Op: "mount", Path: m.Path, Err: err}
		}
	}
	for _, place := range o.Unguarded {
		if err := b.allow(place, mayRead); err != nil {
			return &os.PathError{Op: "allow", Path: place, Err: err}
		}
	}
	return errors.Join(b.private(o.Temp), seal(b.root, "", unix.AT_EMPTY_PATH), unix.Close(b.outer),
		unix.Fchdir(b.root), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH), unix.Chdir(o.Paths.Project))
}

// sealForThread gives the calling thread a copy of the file system in which nothing of the user's can be changed, and returns its root.
func sealForThread(mounts []mount) (root int, err error) {
	own := unix.CLONE_FS
	if slices.ContainsFunc(mounts, func(m mount) bool { return m.Writable }) {
		own |= unix.CLONE_NEWNS
	}
	errs := []error{unix.Unshare(own)}
	for _, m := range mounts {
		if m.Writable {
			errs = append(errs, seal(unix.AT_FDCWD, m.Path, unix.AT_RECURSIVE))
		}
	}
	root, err = unix.Open("/", asFolder, 0)
	return root, errors.Join(append(errs, err)...)
}
