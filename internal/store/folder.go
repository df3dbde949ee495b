package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// HasExecutableBit reports whether files on this platform carry an executable bit.
const HasExecutableBit = runtime.GOOS != "windows"

// Walk calls visit for everything in dir that is not a folder or litter, in a fixed
// order, with its path from dir in forward slashes. It follows no symlink.
func Walk(dir string, visit func(name string, entry fs.DirEntry) error) error {
	var walk func(sub string) error
	walk = func(sub string) error {
		entries, err := os.ReadDir(filepath.Join(dir, sub))
		for i := 0; err == nil && i < len(entries); i++ {
			switch entry := entries[i]; {
			case entry.IsDir():
				err = walk(path.Join(sub, entry.Name()))
			case !Litter(entry.Name()) || !entry.Type().IsRegular():
				err = visit(path.Join(sub, entry.Name()), entry)
			}
		}
		return err
	}
	return walk("")
}

// HashFolder lists and hashes the files in dir. What is not a regular file is never
// opened: it is listed with a zero sum, which no file has. So is a file with a line break
// in its name, which could otherwise stand for two lines of the digest.
func HashFolder(dir string) (Listing, error) {
	var listing Listing
	err := Walk(dir, func(name string, entry fs.DirEntry) (err error) {
		file := File{Path: name}
		if entry.Type().IsRegular() && !strings.Contains(name, "\n") {
			err = file.hash(filepath.Join(dir, name))
		}
		listing = append(listing, file)
		return err
	})
	return listing, err
}

// OpenFile is os.OpenFile for a regular file. Asking for non-blocking mode changes nothing
// for such a file, but saves the four system calls in which Go sets and unsets it.
func OpenFile(path string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag|syscall.O_NONBLOCK, mode)
}

func (f *File) hash(path string) (err error) {
	file, err := OpenFile(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	f.Executable = IsExecutable(info.Mode())
	f.Sum, f.Marks, err = Examine(file)
	return err
}

// IsExecutable reads a mode as git does: only the owner's bit counts.
func IsExecutable(mode fs.FileMode) bool { return mode&0o100 != 0 }

// Stamp changes whenever a file does, and takes no reading of it. The zero Stamp is an absent file's.
type Stamp struct {
	mode                    fs.FileMode
	size, modified, changed int64
	inode                   uint64
}

// StampOf returns a file's stamp.
func StampOf(info fs.FileInfo) Stamp {
	inode, changed := identityOf(info)
	return Stamp{info.Mode(), info.Size(), info.ModTime().UnixNano(), changed, inode}
}

func (s Stamp) String() string {
	return fmt.Sprintf("%d %d %d %d %d", s.mode, s.size, s.modified, s.inode, s.changed)
}
