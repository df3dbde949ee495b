package registry

import (
	"path"
	"path/filepath"
)

// Checkout returns a folder in the cache with the package's files, read-only.
func (r *Registry) Checkout(p *Package) (string, error) {
	listing, err := p.Listing()
	if err != nil {
		return "", err
	}
	return r.cache.Checkout(listing, func(dir string) error {
		_, err := p.Write(dir)
		return err
	})
}

// CheckoutFile returns a read-only copy, in the cache, of one file of a snapshot.
func (r *Registry) CheckoutFile(s *Snapshot, name string) (string, error) {
	n, err := s.resolve(name)
	if err != nil {
		return "", err
	}
	size, err := s.view.size(n)
	if err != nil {
		return "", err
	}
	base := path.Base(name)
	dir, err := r.Checkout(&Package{snapshot: s, files: []file{{base, n}}, sizes: []int64{size}})
	return filepath.Join(dir, base), err
}
