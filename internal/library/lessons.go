package library

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/lessons"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Context is all that is known of a profession, the most general first.
type Context struct {
	Profession string          `json:"profession"`
	Blocks     []lessons.Block `json:"blocks"`
}

// Context returns the lessons of a profession's locked packages.
func (r *Reader) Context(ctx context.Context, profession string) (*Context, error) {
	if skill.LegalName(profession) == "" {
		return nil, fault.New(fault.Usage, "%q is not the name of a profession", profession)
	}
	blocks, err := r.blocks(ctx, profession)
	if err != nil {
		return nil, err
	}
	lessons.Layered(blocks)
	return &Context{skill.LegalName(profession), blocks}, nil
}

// Promotions are the closest of Count pairs of lessons that belong one layer up.
type Promotions struct {
	Lessons int            `json:"lessons"`
	Count   int            `json:"count"`
	Pairs   []lessons.Pair `json:"pairs"`
}

// DefaultPairs is how many pairs Promotions has, unless it is told.
const DefaultPairs = 20

// Promotions compares the lessons of a profession, or of each if it is empty.
func (r *Reader) Promotions(ctx context.Context, profession string, limit int) (*Promotions, error) {
	blocks, err := r.blocks(ctx, profession)
	if err != nil {
		return nil, err
	}
	pairs := lessons.Suggest(blocks)
	return &Promotions{len(blocks), len(pairs), pairs[:min(len(pairs), limit)]}, nil
}

// course is a locked package that may hold lessons.
type course struct {
	pin     project.Pin
	pkg     *project.Package
	lessons watched[*taught]
}

type taught struct {
	blocks   []lessons.Block
	warnings []fault.Warning
}

// blocks returns a copy of the lessons. A package that cannot be served fails them all: without
// the customer's layer, the general rule would pass for theirs.
func (r *Reader) blocks(ctx context.Context, profession string) (blocks []lessons.Block, err error) {
	s, err := r.openProject(ctx)
	if err != nil {
		return nil, err
	}
	courses, err := s.courses.get(func(w *watch) ([]*course, error) { return s.openCourses(ctx, w) })
	if err != nil {
		return nil, err
	}
	var professions []string
	for _, c := range courses {
		professions = append(professions, c.pkg.Skill.Profession)
		if c.pkg.Skill.Profession == "" {
			r.warn(fault.Warn("no-profession", "%s names no profession in its %s, so its lessons are left out", c.pin.Key, skill.TOML))
		} else if profession == "" || c.pkg.Skill.Profession == skill.LegalName(profession) {
			t, err := c.lessons.get(func(*watch) (*taught, error) { return s.readCourse(ctx, c) })
			if err != nil {
				return nil, err
			}
			blocks = append(blocks, t.blocks...)
			r.warn(t.warnings...)
		}
	}
	if profession != "" && !slices.Contains(professions, skill.LegalName(profession)) {
		return nil, fault.New(fault.NotFound, "no active context package has the profession %s", profession).
			WithHint("%s", text.Suggest(profession, professions, "skillmoor search --kind context "+text.Arg(profession)+" looks for one to add"))
	}
	return blocks, nil
}

func (s *state) openCourses(ctx context.Context, w *watch) ([]*course, error) {
	var courses []*course
	for _, pin := range s.Pins() {
		if pin.IsPath() {
			w.addDetail(filepath.Join(s.SourceOf(pin), skill.TOML))
		}
		if pin.Active && s.KindOf(pin) == skill.KindContext {
			courses = append(courses, &course{pin: pin})
		}
	}
	for _, c := range courses {
		if !c.pin.IsPath() {
			continue
		}
		dir := filepath.Join(s.SourceOf(c.pin), skill.LessonsDir)
		w.addDetail(dir)
		files, _ := os.ReadDir(dir) // it need not exist yet
		for _, file := range files {
			w.addDetail(filepath.Join(dir, file.Name()))
		}
	}
	return registry.Concurrently(courses, func(c *course) (_ *course, err error) {
		c.pkg, err = s.Open(ctx, c.pin)
		return c, err
	})
}

func (s *state) readCourse(ctx context.Context, c *course) (*taught, error) {
	pkg, layer := c.pkg, lock.Customer // the project's own
	if !c.pin.IsPath() {
		if layer = s.Manifest().Providers[pkg.Provider].Layer; layer == 0 {
			return nil, s.Manifest().NoLayer(pkg.Provider)
		}
	}
	if err := s.admit(pkg); err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Clone(pkg.Listing), func(f store.File) bool { return !skill.IsLesson(f.Path) })
	blocks, errs := registry.EachAlone(ctx, files, func(f store.File) (b lessons.Block, err error) {
		b = lessons.Block{ID: cmp.Or(pkg.Ref, pkg.Name) + "/" + f.Path, Layer: layer, Profession: pkg.Skill.Profession, Provenance: lessons.Provenance{
			Provider: pkg.Provider, Source: pkg.Source, Revision: pkg.Revision, Path: path.Join(pkg.Path, f.Path), Digest: f.Sum.Digest(),
		}}
		data, err := pkg.Read(ctx, f.Path, skill.MaxManifest)
		if err = cmp.Or(err, skill.CheckSize(b.ID, pkg.Size(f.Path))); err == nil {
			b.Lesson, err = skill.ReadLesson(b.ID, data)
		}
		return b, err
	})
	t := &taught{}
	for i, err := range errs {
		if problem, ok := errors.AsType[*skill.Problem](err); ok {
			t.warnings = append(t.warnings, fault.Warn("unreadable-lesson", "%v, so it is left out", problem))
		} else if err != nil {
			return nil, err
		} else {
			t.blocks = append(t.blocks, blocks[i])
		}
	}
	return t, nil
}
