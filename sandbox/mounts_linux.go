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
	real, root int // the two roots
	fence      *fence
	made       []int // the file systems that hold only names, to be made read-only at the end
}

const mask = "/.mask"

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
	if b.real, err = unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return nil, err
	}
	proc, err := newFileSystem("proc", unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NOEXEC, "hidepid", "ptraceable")
	if err != nil {
		return nil, fmt.Errorf("a /proc of its own cannot be mounted: %w", err)
	}
	if b.root, err = newFileSystem("tmpfs", 0, "mode", "0755"); err != nil {
		return nil, err
	}
	b.made = append(b.made, b.root)
	// No rule can name /proc, so it is free to stage the new root.
	errs := []error{unix.MoveMount(b.root, "", unix.AT_FDCWD, "/proc", unix.MOVE_MOUNT_F_EMPTY_PATH), unix.Mknodat(b.root, "."+mask, unix.S_IFREG, 0),
		b.attach(proc, "/proc", true), b.fence.allow(proc, mayRead), b.fence.allow(b.root, mayList), b.private("/dev/shm")}
	for _, device := range devices {
		errs = append(errs, b.bind(b.real, device, mount{Path: device}, mayRead|mayWrite, 0))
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

func (b *builder) bind(root int, from string, m mount, rights, attributes uint64) error {
	source, err := open(root, from)
	if err != nil {
		return err
	}
	tree, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if _ = unix.Close(source); err != nil {
		return err
	}
	defer func() { _ = unix.Close(tree) }()
	if m.View != writable {
		attributes |= unix.MOUNT_ATTR_RDONLY
	}
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes | unix.MOUNT_ATTR_NOSUID}); err != nil {
		return err
	}
	return errors.Join(b.fence.allow(tree, rights), b.attach(tree, m.Path, m.IsDir))
}

// private makes a folder in memory that the command may do anything in.
func (b *builder) private(path string) error {
	scratch, err := newFileSystem("tmpfs", 0, "mode", "1777")
	if err != nil {
		return err
	}
	return errors.Join(b.attach(scratch, path, true), b.fence.allow(scratch, mayDoAll))
}

// symlink copies a link, unless something shows there already.
func (b *builder) symlink(l link) error {
	if fd, err := open(b.root, l.Path); !errors.Is(err, unix.ENOENT) {
		_ = unix.Close(fd)
		return nil
	}
	parent, err := b.place(filepath.Dir(l.Path), true)
	if err != nil {
		return err
	}
	return errors.Join(unix.Symlinkat(l.Target, parent, filepath.Base(l.Path)), unix.Close(parent))
}

func (b *builder) show(m mount, holdsMore bool) error {
	switch {
	case m.View == hidden && m.IsDir:
		empty, err := newFileSystem("tmpfs", 0, "mode", map[bool]string{true: "0755", false: "0"}[holdsMore])
		if err != nil {
			return err
		} else if holdsMore {
			b.made = append(b.made, empty)
			return b.attach(empty, filepath.Clean(m.Path), true)
		}
		return errors.Join(seal(empty), b.attach(empty, filepath.Clean(m.Path), true), unix.Close(empty))
	case m.View == hidden:
		return b.bind(b.root, mask, m, 0, 0)
	case m.Readable:
		return b.bind(b.real, m.Path, m, mayRead, unix.MOUNT_ATTR_NODEV)
	}
	return b.bind(b.real, m.Path, m, 0, unix.MOUNT_ATTR_NODEV)
}

func seal(tree int) error {
	return unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// build finishes the file system, and moves the process into it. The real one is then out of reach.
func (b *builder) build(o *order) error {
	for i, m := range o.Mounts {
		holdsMore := m.View == hidden && m.IsDir && (within(m.Path, o.Paths.Project) || slices.ContainsFunc(o.Mounts[i+1:], func(other mount) bool { return within(m.Path, other.Path) }))
		if err := b.show(m, holdsMore); err != nil {
			return &os.PathError{Op: "mount", Path: m.Path, Err: err}
		}
	}
	for _, l := range o.Links {
		_ = b.symlink(l) // one in a folder that is masked stays out of sight
	}
	project, err := b.place(o.Paths.Project, true)
	errs := []error{err, b.private(o.Temp), unix.Unlinkat(b.root, "."+mask, 0)}
	for _, tree := range b.made {
		errs = append(errs, seal(tree))
	}
	return errors.Join(append(errs, unix.Close(b.real), unix.Fchdir(b.root), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH), unix.Fchdir(project))...)
}
