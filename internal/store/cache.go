// Package store is the content-addressed cache, and the digest that names a skill's content.
//
// The cache keeps three rules, which is why it needs no lock and no fsync: a file appears
// only by rename, is never changed afterwards, and is checked whenever it is read.
//
//	v1/sources/KEY/*.pack   git objects from one repository, found by id
//	v1/sources/KEY/*.lfs    its files from Git LFS
//	v1/sources/KEY/NAME     records about that repository, such as its refs
//	v1/skills/DIGEST/       read-only copies that fetch hands out
//	v1/indexes/KEY          search indexes
//	v1/projects/KEY         records of the projects that use the cache
//	v1/tmp/                 files being written
package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// Cache is the cache folder. It is shared by projects and by concurrent processes.
type Cache struct {
	root string
}

// Locate returns the user's cache: $SKILLMOOR_CACHE_DIR, else one in the user cache folder.
// Nothing is created until something is stored.
func Locate() (*Cache, error) {
	dir := os.Getenv("SKILLMOOR_CACHE_DIR")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fault.New(fault.IOFailed, "there is no folder for the cache: %v", err).WithHint("set SKILLMOOR_CACHE_DIR")
		}
		dir = filepath.Join(base, "skillmoor")
	}
	dir, err := filepath.Abs(dir)
	return At(dir), err
}

// At returns the cache in the absolute folder dir.
func At(dir string) *Cache { return &Cache{root: dir} }

// Dir returns the folder that holds the whole cache.
func (c *Cache) Dir() string { return c.root }

func (c *Cache) path(parts ...string) string {
	return filepath.Join(append([]string{c.root, "v1"}, parts...)...)
}

// keyOf turns any text into a file name.
func keyOf(text string) string { return DigestOf([]byte(text)).Hex()[:24] }

// names lists a folder of the cache, which need not exist.
func names(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	list := make([]string, len(entries))
	for i, entry := range entries {
		list[i] = entry.Name()
	}
	return list, err
}

// tempDir returns the folder for files being written, creating it if need be.
func (c *Cache) tempDir() (string, error) {
	// Private repositories end up here, so the cache is its owner's alone.
	return c.path("tmp"), os.MkdirAll(c.path("tmp"), 0o700)
}

func (c *Cache) createTemp() (*os.File, error) {
	dir, err := c.tempDir()
	var file *os.File
	if err == nil {
		file, err = os.CreateTemp(dir, "")
	}
	if err != nil {
		return nil, fault.New(fault.IOFailed, "the cache in %s cannot be written: %v", c.root, cmp.Or(errors.Unwrap(err), err)).
			WithHint("set SKILLMOOR_CACHE_DIR to a folder that can")
	}
	return file, nil
}

// CheckWritable says why nothing can be stored, or returns nil.
func (c *Cache) CheckWritable() error {
	probe, err := c.createTemp()
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// publish moves something finished from the temporary folder to its place.
func publish(temp, path string) (err error) {
	for range 3 { // a prune in another process may take the folder away in between
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.Rename(temp, path)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

// removeAll deletes a folder, but for what another process stores in it meanwhile.
func removeAll(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// RemoveAbandoned deletes what killed processes left half-written.
func (c *Cache) RemoveAbandoned() error {
	const idle = time.Hour // far longer than a running fetch goes without writing
	files, err := names(c.path("tmp"))
	for _, name := range files {
		if info, statErr := os.Lstat(c.path("tmp", name)); statErr == nil && time.Since(info.ModTime()) > idle {
			err = errors.Join(err, os.RemoveAll(c.path("tmp", name)))
		}
	}
	return err
}

// Size returns the bytes that the cache holds.
func (c *Cache) Size() int64 { return sizeOf(c.path()) }

func sizeOf(dir string) int64 {
	var total int64
	// Another process may delete files meanwhile; what is gone takes no space.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}
