package store

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Checkout returns a folder of read-only files that match the listing. If the cache has
// no such folder, or it was tampered with, fill is called to write one.
func (c *Cache) Checkout(listing Listing, fill func(dir string) error) (string, error) {
	dir := c.path("skills", listing.Digest().Hex())
	if holds(dir, listing) {
		return dir, nil
	}
	parent, err := c.tempDir()
	if err != nil {
		return "", err
	}
	temp, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	fresh := filepath.Join(temp, "new")
	if err := fill(fresh); err != nil {
		return "", err
	}
	if err := makeReadOnly(fresh); err != nil {
		return "", err
	}
	if !holds(dir, listing) {
		_ = os.Rename(dir, filepath.Join(temp, "old")) // there is usually none
		if err := publish(fresh, dir); err != nil && !holds(dir, listing) {
			return "", err
		}
	}
	return dir, nil
}

func holds(dir string, listing Listing) bool {
	found, err := HashFolder(dir)
	if !HasExecutableBit {
		found = found.WithExecutables(listing.Executables())
	}
	return err == nil && found.Digest() == listing.Digest()
}

// makeReadOnly leaves the folders writable, so that the cache stays easy to delete.
func makeReadOnly(dir string) error {
	return Walk(dir, func(name string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(filepath.Join(dir, name), info.Mode()&^0o222)
	})
}

// KeepCheckouts deletes the checkouts that keep does not ask for, and returns how many.
func (c *Cache) KeepCheckouts(keep func(Digest) bool) (removed int, err error) {
	list, err := names(c.path("skills"))
	for _, name := range list {
		if err == nil && !keep(Digest(digestPrefix+name)) {
			removed++
			err = os.RemoveAll(c.path("skills", name))
		}
	}
	return removed, err
}

// RepairCheckouts deletes the checkouts that no longer match their digest, and returns how many.
func (c *Cache) RepairCheckouts() (int, error) {
	return c.KeepCheckouts(func(digest Digest) bool {
		found, err := HashFolder(c.path("skills", digest.Hex()))
		return err == nil && found.Digest() == digest
	})
}
