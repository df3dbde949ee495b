package project

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// transaction makes changes to the disk, each of them atomic, and can take them all back.
type transaction struct {
	undo []func() error
}

// finish takes every change back if the work failed, and returns why it failed.
func (t *transaction) finish(err error) error {
	if err != nil {
		for _, undo := range slices.Backward(t.undo) {
			err = errors.Join(err, undo())
		}
	}
	return err
}

func (t *transaction) mkdirAll(dir string) error {
	if _, err := os.Stat(dir); !absent(err) {
		return err
	}
	if err := t.mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	err := os.Mkdir(dir, 0o777)
	if err == nil {
		t.undo = append(t.undo, func() error { return os.Remove(dir) })
	}
	return err
}

func (t *transaction) rename(from, to string) error {
	err := os.Rename(from, to)
	if err == nil {
		t.undo = append(t.undo, func() error { return os.Rename(to, from) })
	}
	return err
}

func (t *transaction) chmod(path string, change func(fs.FileMode) fs.FileMode) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if err = os.Chmod(path, change(info.Mode())); err == nil {
		t.undo = append(t.undo, func() error { return os.Chmod(path, info.Mode()) })
	}
	return err
}

// durability is whether a file is flushed to the disk before it replaces the old one.
type durability bool

const (
	rebuildable durability = false
	precious    durability = true // it holds what people wrote, or their pins
)

// write gives a file its content, unless it has it already. No content removes it.
func (t *transaction) write(path string, content []byte, d durability) error {
	old, err := os.ReadFile(path)
	if err != nil && !absent(err) {
		return err
	}
	if bytes.Equal(old, content) {
		return nil
	}
	if err := t.mkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	if err = replace(path, content, d); err == nil {
		t.undo = append(t.undo, func() error {
			if now, _ := os.ReadFile(path); !bytes.Equal(now, content) {
				return nil // someone has written it since
			}
			return replace(path, old, d)
		})
	}
	return err
}

func replace(path string, content []byte, d durability) error {
	if content == nil {
		return os.Remove(path)
	}
	return replaceWith(path, d, func(out io.Writer) error {
		_, err := out.Write(content)
		return err
	})
}

// replaceWith puts what is written at path in one step. The temporary name is fixed, so that
// running a killed command again clears it away.
func replaceWith(path string, d durability, write func(io.Writer) error) error {
	temp := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
	_ = os.Remove(temp)
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	err = cmp.Or(write(out), out.Flush())
	if old, statErr := os.Stat(path); statErr == nil {
		_ = file.Chmod(old.Mode().Perm()) // not every disk has modes
	}
	if err == nil && d == precious {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}
