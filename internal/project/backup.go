package project

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Backup is a folder that --force moved out of the way.
type Backup struct {
	Folder string `json:"folder"`
	Backup string `json:"backup"` // empty in a dry run
}

func (s *step) needsBackup() bool { return s.blocked() || s.lastCopy }

// backUp copies the folders that are about to be forced out to the user's state folder.
func (a *applier) backUp() ([]Backup, error) {
	var backups []Backup
	dir := ""
	for _, s := range a.plan.steps {
		if !s.needsBackup() {
			continue
		}
		if dir == "" {
			var err error
			if dir, err = a.newBackupDir(); err != nil {
				return nil, err
			}
		}
		base := cmp.Or(a.home, a.repo)
		backup := filepath.Join(dir, strings.TrimPrefix(strings.TrimPrefix(s.dir, base), filepath.VolumeName(s.dir)))
		if err := copyAnything(s.dir, backup); err != nil {
			return nil, err
		}
		backups = append(backups, Backup{s.label, backup})
	}
	return backups, nil
}

// userStateDir returns a private folder for what the user must not lose.
func userStateDir(name string) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	dir := filepath.Join(state, "skillmoor", name)
	return dir, os.MkdirAll(dir, 0o700)
}

func (a *applier) newBackupDir() (string, error) {
	parent, err := userStateDir("backups")
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, a.now.Format("20060102-150405-"))
	if err == nil {
		// Undone last of what follows, and only if every folder went back to its place.
		a.undo = append(a.undo, func() error { return a.dropBackup(dir) })
	}
	return dir, err
}

func (a *applier) dropBackup(dir string) error {
	for _, s := range a.plan.steps {
		if _, err := os.Lstat(a.inYard(s, "old")); s.needsBackup() && err == nil {
			return nil
		}
	}
	return os.RemoveAll(dir)
}

// copyAnything copies a folder, a file or a symlink.
func copyAnything(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(to, os.DirFS(from))
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, info.Mode().Perm())
}
