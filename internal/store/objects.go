package store

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

var (
	// ErrAbsent means that the cache does not hold an object.
	ErrAbsent = errors.New("not in the cache")
	// ErrDamaged means that bytes in the cache are not what was stored. Repair drops them.
	ErrDamaged = errors.New("the cache is damaged")
)

// Objects holds the git objects that came from one repository. Repositories are kept
// apart so that a commit which one provider served never vouches for another.
// It is safe for concurrent use.
type Objects struct {
	cache *Cache
	dir   string

	load       sync.Once
	mu         sync.RWMutex
	packs      []*pack
	unreadable []string // packs whose index is damaged
}

// Objects returns the objects of the repository with the given identity.
func (c *Cache) Objects(identity string) *Objects {
	return &Objects{cache: c, dir: c.path("sources", keyOf(identity))}
}

// AllObjects returns the objects of every repository in the cache.
func (c *Cache) AllObjects() ([]*Objects, error) {
	keys, err := names(c.path("sources"))
	all := make([]*Objects, len(keys))
	for i, key := range keys {
		all[i] = &Objects{cache: c, dir: c.path("sources", key)}
	}
	return all, err
}

// Dir returns the repository's folder in the cache.
func (o *Objects) Dir() string { return o.dir }

// Size returns the bytes in that folder.
func (o *Objects) Size() int64 { return sizeOf(o.dir) }

// loadPacks opens the packs once. One that cannot be opened holds nothing, so its
// objects are fetched again.
func (o *Objects) loadPacks() {
	o.load.Do(func() {
		files, _ := names(o.dir)
		for _, name := range files {
			if !strings.HasSuffix(name, packSuffix) {
				continue
			}
			path := filepath.Join(o.dir, name)
			if p, err := openPack(path); err == nil {
				o.packs = append(o.packs, p)
			} else if !errors.Is(err, fs.ErrNotExist) {
				o.unreadable = append(o.unreadable, path)
			}
		}
	})
}

func (o *Objects) add(p *pack) {
	o.loadPacks()
	o.mu.Lock()
	defer o.mu.Unlock()
	// Newest first: it is trusted, so reading from it is cheaper.
	o.packs = slices.Insert(o.packs, 0, p)
}

func (o *Objects) find(id plumbing.Hash) (*pack, row) {
	o.loadPacks()
	o.mu.RLock()
	defer o.mu.RUnlock()
	for _, p := range o.packs {
		if r, ok := p.find(id); ok {
			return p, r
		}
	}
	return nil, row{}
}

// Has reports whether the object is in the cache.
func (o *Objects) Has(id plumbing.Hash) bool {
	p, _ := o.find(id)
	return p != nil
}

// Open returns the size and bytes of an object of the given type, or ErrAbsent. The bytes
// are good only once the reader has returned io.EOF; it may return ErrDamaged instead.
func (o *Objects) Open(kind plumbing.ObjectType, id plumbing.Hash) (io.Reader, int64, error) {
	p, r := o.find(id)
	if p == nil || r.kind != kind {
		return nil, 0, ErrAbsent
	}
	return p.open(r), r.size, nil
}

// SizeOf returns the size of an object of the given type, if the cache holds it.
func (o *Objects) SizeOf(kind plumbing.ObjectType, id plumbing.Hash) (int64, bool) {
	p, r := o.find(id)
	return r.size, p != nil && r.kind == kind
}

// Read returns a whole object of the given type, or ErrAbsent or ErrDamaged.
func (o *Objects) Read(kind plumbing.ObjectType, id plumbing.Hash) ([]byte, error) {
	r, size, err := o.Open(kind, id)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size+1) // the spare byte makes the reader reach its end, where it checks
	n, err := io.ReadFull(r, data)
	switch {
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return nil, err
	case int64(n) != size:
		return nil, ErrDamaged
	}
	return data[:size], nil
}

// Remove deletes everything cached from the repository.
func (o *Objects) Remove() error { return removeAll(o.dir) }
