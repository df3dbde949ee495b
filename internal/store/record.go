package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Record is a small value kept in the cache as JSON, below a line with its digest.
type Record[T any] struct {
	cache *Cache
	path  string
}

// RecordOf returns the record of that name about one repository.
func RecordOf[T any](o *Objects, name string) Record[T] {
	return Record[T]{o.cache, filepath.Join(o.dir, name)}
}

// Read returns the value. A record that is absent or damaged is simply not there.
func (r Record[T]) Read() (value T, ok bool) {
	body, ok := unseal(r.path)
	return value, ok && json.Unmarshal(body, &value) == nil
}

// Write replaces the value.
func (r Record[T]) Write(value T) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	temp, err := r.cache.createTemp()
	if err != nil {
		return err
	}
	_, err = temp.WriteString(string(DigestOf(body)) + "\n" + string(body))
	if err = errors.Join(err, temp.Close()); err == nil {
		err = publish(temp.Name(), r.path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

func unseal(path string) (body []byte, ok bool) {
	data, err := os.ReadFile(path)
	seal, body, _ := bytes.Cut(data, []byte("\n"))
	return body, err == nil && Digest(seal) == DigestOf(body)
}

func (c *Cache) project(dir string) Record[string] {
	return Record[string]{c, c.path("projects", keyOf(dir))}
}

// Remember notes that the project in dir uses the cache, so that pruning keeps its pins.
func (c *Cache) Remember(dir string) error {
	if _, known := c.project(dir).Read(); known {
		return nil
	}
	return c.project(dir).Write(dir)
}

// Forget undoes Remember.
func (c *Cache) Forget(dir string) error { return remove(c.project(dir).path) }

// Projects returns the folders of the remembered projects.
func (c *Cache) Projects() ([]string, error) {
	keys, err := names(c.path("projects"))
	var dirs []string
	for _, key := range keys {
		if dir, ok := (Record[string]{c, c.path("projects", key)}).Read(); ok {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// remove deletes a file that another process may have deleted first.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
