//go:build !linux && !darwin

package store

import "io/fs"

// identityOf has nothing to add here to a file's size and modification time.
func identityOf(fs.FileInfo) (inode uint64, changed int64) { return 0, 0 }
