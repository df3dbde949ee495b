package store

import (
	"io/fs"
	"syscall"
)

// identityOf returns a file's inode and change time, which no program can set back.
func identityOf(info fs.FileInfo) (inode uint64, changed int64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Ctimespec.Nano()
}
