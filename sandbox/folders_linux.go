//go:build amd64 || arm64

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// makeFolders makes those that the write permissions start from. Afterwards tidy removes the ones
// that are still empty, unless another run counts on them.
func (p *pathRules) makeFolders() (tidy func()) {
	var made []string
	var ensure func(dir string)
	ensure = func(dir string) {
		if _, err := os.Lstat(dir); err == nil {
			return
		}
		ensure(filepath.Dir(dir))
		if os.Mkdir(dir, 0o777) == nil {
			made = append(made, dir)
		}
	}
	var held []int
	for _, a := range p.Areas {
		if !a.Allows || a.Access != Write {
			continue
		}
		dir := a.Base
		if a.Whole && !strings.HasSuffix(a.Pattern, "*") && !strings.HasSuffix(a.Pattern, "/") { // it may be meant as a file
			dir = filepath.Dir(dir)
		}
		if target, _ := resolve(dir); target == dir && p.denial(Write, dir, true) == "" {
			ensure(dir)
			fd, _ := lockFolder(dir, unix.LOCK_SH)
			held = append(held, fd)
		}
	}
	return func() {
		for _, fd := range held {
			_ = unix.Close(fd)
		}
		for _, dir := range slices.Backward(made) {
			fd, err := lockFolder(dir, unix.LOCK_EX)
			if err == nil {
				_ = unix.Rmdir(dir)
			}
			_ = unix.Close(fd)
		}
	}
}

func lockFolder(dir string, how int) (int, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	return fd, unix.Flock(fd, how|unix.LOCK_NB)
}
