// Package library answers questions about the skills within a project's reach, and can
// change none of them. The commands that search, and the MCP server, are its two users.
package library

import (
	"context"
	"errors"
	"sync"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/registry"
)

// Options configure a Library.
type Options struct {
	project.Options
	// Version is skillmoor's own, which a skill may ask a range of.
	Version string
}

// Library follows one project as its files change. It is safe for concurrent use.
type Library struct {
	options Options
	state   watched[*state]
}

// New returns a Library. It reads nothing until it is asked.
func New(options Options) *Library { return &Library{options: options} }

// state is what follows from one reading of the project's files. Each part is made when it is first needed.
type state struct {
	*project.View
	locked    watched[*search.Index]
	installed watched[*installed]
	courses   watched[[]*course]
	catalogs  sync.Map // a provider's name to *watched[*catalog]
	// suspect is set once an index was found damaged, so that none is built on.
	suspect bool
}

// Reader asks a Library the questions of one command or request. It is for one goroutine.
type Reader struct {
	*Library
	current  *state
	warnings []fault.Warning
}

// Reader starts a command or request, which sees the project as it is at its first question.
func (l *Library) Reader() *Reader { return &Reader{Library: l} }

// Warnings returns what there is to say besides the answers.
func (r *Reader) Warnings() []fault.Warning { return r.warnings }

func (r *Reader) warn(warnings ...fault.Warning) { r.warnings = append(r.warnings, warnings...) }

// open returns the state, which is empty where there is no project.
func (r *Reader) open(ctx context.Context) (_ *state, err error) {
	if r.current != nil {
		return r.current, nil
	}
	r.current, err = r.state.get(func(w *watch) (*state, error) { return r.load(ctx, w, false) })
	if err == nil {
		r.warn(r.current.Warnings...)
	}
	return r.current, err
}

func (r *Reader) load(ctx context.Context, w *watch, suspect bool) (*state, error) {
	w.add(r.options.Files()...)
	view, err := project.OpenView(ctx, r.options.Options)
	if err != nil {
		return nil, err
	}
	w.add(view.CacheDirs()...)
	return &state{View: view, suspect: suspect}, nil
}

// openProject is open for a question that makes no sense without a project.
func (r *Reader) openProject(ctx context.Context) (*state, error) {
	s, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	return s, s.Check()
}

// mending asks a question of the indexes and, if one is damaged, asks it again of new ones.
func mending[T any](ctx context.Context, r *Reader, ask func() (T, error)) (T, error) {
	before := len(r.warnings)
	answer, err := ask()
	if !errors.Is(err, store.ErrDamaged) {
		return answer, err
	}
	r.state.forget()
	if r.current, err = r.state.get(func(w *watch) (*state, error) { return r.load(ctx, w, true) }); err != nil {
		return answer, err
	}
	r.warnings = append(r.warnings[:before], fault.Warn("cache-damaged", "a search index was damaged, and was built again"))
	return ask()
}

// index returns the index that the cache has under a name, or nil.
func (s *state) index(name string) *search.Index {
	if s.suspect {
		return nil
	}
	return search.Open(s.Cache(), name)
}

// operate runs an operation of the project that only looks. command would fetch what it needs.
func operate[T any](r *Reader, command string, operation func(*project.Project) (T, error)) (T, error) {
	p := project.New(r.options.Options)
	defer p.Close()
	answer, err := operation(p)
	r.warn(p.Warnings()...)
	for _, failure := range fault.List(err) {
		if failure.Hint == registry.GoOnline && r.options.RefsOnly { // the caller gave no --offline
			failure.Hint = "run skillmoor " + command + " once in the project"
		}
	}
	return answer, err
}
