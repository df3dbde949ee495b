package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// nearest returns the nearest folder at or above dir that holds name, or "".
func nearest(dir, name string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// realPath resolves the symlinks in an absolute path whose end need not exist yet.
// A symlink to a folder that does not exist yet is resolved too.
func realPath(path string) (string, error) { return followLinks(path, 40) }

func followLinks(path string, linksLeft int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !absent(err) || path == filepath.Dir(path) {
		return resolved, err
	}
	parent, err := followLinks(filepath.Dir(path), linksLeft)
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	switch {
	case err != nil:
		return path, nil //nolint:nilerr // it is simply not there yet
	case !filepath.IsAbs(target):
		target = filepath.Join(parent, target)
	}
	if linksLeft == 0 {
		return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
	}
	return followLinks(target, linksLeft-1)
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// contains reports whether path is dir or lies below it.
func contains(dir, path string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path+separator, strings.TrimSuffix(dir, separator)+separator)
}

// inside returns the real path of something in the project. A pull request can turn any
// of the project's files into a symlink, so it must stay in the repository and out of .git.
func (p *Project) inside(name string) (string, error) {
	path, err := realPath(filepath.Join(p.root, name))
	if err != nil || p.options.Global {
		return path, err
	}
	if !p.holds(path) {
		return "", fault.New(fault.ProjectInvalid, "a symlink leads this to %s, outside the project's files", path).At(name, 0).
			WithHint("replace the symlink; for the skills in your home folder, use --global")
	}
	return path, nil
}

// holds reports whether a real path is among the files of the project's repository.
func (p *Project) holds(path string) bool {
	parts := strings.Split(strings.TrimPrefix(path, p.repo), string(filepath.Separator))
	return contains(p.repo, path) && !slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(part, ".git") })
}

// label returns a real path as the project's files and messages give it.
func (p *Project) label(path string) string {
	if relative, err := filepath.Rel(p.root, path); err == nil && !p.options.Global {
		return filepath.ToSlash(relative)
	}
	return path
}

// typed returns a real path as the user would type it in a command.
func (p *Project) typed(path string) string {
	cwd, _ := realPath(p.cwd)
	relative, err := filepath.Rel(cwd, path)
	if err != nil || !contains(p.repo, cwd) || p.options.Global {
		return path
	}
	return filepath.ToSlash(relative)
}

// InRepository returns a file of the project as a path from its repository's root, and whether it exists.
func (p *Project) InRepository(name string) (string, bool) {
	path := filepath.Join(p.root, name)
	relative, err := filepath.Rel(p.repo, path)
	if _, statErr := os.Lstat(path); err != nil || p.root == "" {
		return name, false
	} else if statErr != nil {
		return filepath.ToSlash(relative), false
	}
	return filepath.ToSlash(relative), true
}
