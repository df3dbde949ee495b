package store

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Repair hashes every object and record, and drops those that are damaged, so that they
// are fetched again. It returns how many objects it checked and how many things it dropped.
func (o *Objects) Repair() (checked, dropped int, err error) {
	o.loadPacks()
	o.mu.Lock()
	defer o.mu.Unlock()

	var sound, damaged []*pack
	for _, p := range o.packs {
		bad, err := p.countDamaged()
		if err != nil {
			return 0, 0, err
		}
		checked, dropped = checked+p.len(), dropped+bad
		if bad > 0 {
			damaged = append(damaged, p)
		} else {
			sound = append(sound, &pack{path: p.path, file: p.file, rows: p.rows, trusted: true})
		}
	}
	rest, err := o.merge(damaged, func(plumbing.Hash) bool { return true })
	if err != nil {
		return 0, 0, err
	}
	o.packs = slices.Concat(sound, rest)

	doomed := o.unreadable
	o.unreadable = nil
	files, err := names(o.dir)
	for _, name := range files {
		path, sound := filepath.Join(o.dir, name), strings.HasSuffix(name, packSuffix)
		if file, isLarge := largeNamed(name); isLarge {
			checked, sound = checked+1, o.holdsSound(file)
		} else if !sound {
			_, sound = unseal(path)
		}
		if !sound {
			doomed = append(doomed, path)
		}
	}
	for _, path := range doomed {
		err = errors.Join(err, remove(path))
	}
	return checked, dropped + len(doomed), err
}

func (p *pack) countDamaged() (int, error) {
	if p.trusted {
		return 0, nil
	}
	damaged := 0
	for i := range p.len() {
		if err := Copy(p.open(p.row(i))); errors.Is(err, ErrDamaged) {
			damaged++
		} else if err != nil {
			return 0, err
		}
	}
	return damaged, nil
}

// Keep drops every object that keep does not ask for.
func (o *Objects) Keep(keep func(plumbing.Hash) bool) error {
	o.loadPacks()
	o.mu.Lock()
	defer o.mu.Unlock()
	merged, err := o.merge(o.packs, keep)
	if err != nil {
		return err
	}
	for _, path := range o.unreadable {
		err = errors.Join(err, remove(path))
	}
	files, _ := names(o.dir) // merging has just read it
	for _, name := range files {
		if file, isLarge := largeNamed(name); isLarge && !keep(file.Pointer) {
			err = errors.Join(err, remove(o.pathOf(file)))
		}
	}
	o.packs, o.unreadable = merged, nil
	return err
}

// Tidy merges the smaller packs once there are so many that opening them all would show.
func (o *Objects) Tidy() error {
	const most, spared = 48, 8
	o.loadPacks()
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.packs) <= most {
		return nil
	}
	bySize := slices.SortedFunc(slices.Values(o.packs), func(a, b *pack) int { return b.len() - a.len() })
	merged, err := o.merge(bySize[spared:], func(plumbing.Hash) bool { return true })
	if err == nil {
		o.packs = slices.Concat(merged, bySize[:spared])
	}
	return err
}

// merge copies the sound, wanted objects of some packs into at most one new pack, and
// deletes the old files. They stay open, since a reader may be in the middle of one.
func (o *Objects) merge(packs []*pack, keep func(plumbing.Hash) bool) ([]*pack, error) {
	if len(packs) == 0 {
		return nil, nil
	}
	batch, err := o.NewBatch()
	if err != nil {
		return nil, err
	}
	defer batch.Discard()
	for _, p := range packs {
		for i := range p.len() {
			r := p.row(i)
			if !keep(r.id) || batch.Has(r.id) {
				continue
			}
			if _, err := batch.Add(r.kind, r.size, p.open(r)); err != nil && !errors.Is(err, ErrDamaged) {
				return nil, err
			}
		}
	}
	merged, err := batch.finish()
	if err != nil {
		return nil, err
	}
	for _, p := range packs {
		if remove(p.path) != nil { // Windows deletes no file that is open
			_ = p.file.Close()
			_ = remove(p.path)
		}
	}
	if merged == nil {
		return nil, nil
	}
	return []*pack{merged}, nil
}

// Examine makes sure that the cache can be written, and counts the damage in its objects. It mends nothing.
func (c *Cache) Examine() (damaged int, err error) {
	if err := c.CheckWritable(); err != nil {
		return 0, err
	}
	all, err := c.AllObjects()
	for _, o := range all {
		o.loadPacks()
		damaged += len(o.unreadable)
		for _, p := range o.packs {
			bad, packErr := p.countDamaged()
			damaged, err = damaged+bad, errors.Join(err, packErr)
		}
	}
	return damaged, err
}
