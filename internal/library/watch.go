package library

import (
	"os"
	"slices"
	"sync"
	"time"

	"github.com/skillmoor/skillmoor/internal/store"
)

// watched is a value that is made again once a file that it was made from changes.
type watched[T any] struct {
	mu    sync.Mutex
	watch *watch // nil if there is no value
	value T
}

// get returns the value. build must add a path to the watch before it reads it. A failure is not kept.
func (v *watched[T]) get(build func(*watch) (T, error)) (T, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.watch != nil && !v.watch.changed() {
		return v.value, nil
	}
	var err error
	w := &watch{}
	v.watch, v.value = nil, *new(T) // so that two are never in memory at once
	if v.value, err = build(w); err == nil {
		v.watch, w.swept = w, time.Now()
	}
	return v.value, err
}

func (v *watched[T]) forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.watch = nil
}

// watch is some paths, with their stamps.
type watch struct {
	paths []stamped
	// details may be thousands. If so, a burst of questions does not look at them every time.
	details []stamped
	swept   time.Time
	// incomplete is set if what the value lacks may arrive with no sign in these paths.
	incomplete bool
}

type stamped struct {
	path  string
	stamp store.Stamp
}

func stamp(path string) stamped {
	info, err := os.Stat(path)
	if err != nil {
		return stamped{path: path}
	}
	return stamped{path, store.StampOf(info)}
}

// add reports whether the last of the paths exists.
func (w *watch) add(paths ...string) (exists bool) {
	for _, path := range paths {
		w.paths = append(w.paths, stamp(path))
		exists = w.paths[len(w.paths)-1].stamp != store.Stamp{}
	}
	return exists
}

// addDetail returns the path's stamp.
func (w *watch) addDetail(path string) store.Stamp {
	w.details = append(w.details, stamp(path))
	return w.details[len(w.details)-1].stamp
}

func (w *watch) changed() bool {
	const few, rest = 500, 2 * time.Second
	moved := func(s stamped) bool { return stamp(s.path) != s }
	if time.Since(w.swept) >= rest {
		if w.swept = time.Now(); w.incomplete {
			return true
		}
	} else if len(w.details) > few {
		return slices.ContainsFunc(w.paths, moved)
	}
	return slices.ContainsFunc(w.paths, moved) || slices.ContainsFunc(w.details, moved)
}
