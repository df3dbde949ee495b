package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// ChangeOptions apply to every operation that changes the agent folders.
type ChangeOptions struct {
	// Force moves folders that are in the way to a backup.
	Force  bool
	DryRun bool
	// AcceptPermissions confirms a change of pins that widens permissions.
	AcceptPermissions bool
	// frozen refuses links.
	frozen bool
	// only, if set, says which skills' folders may be written. The others are left as they are.
	only func(key string) bool
	// adopt takes over the folders that another installer wrote, and leaves alone those that were edited.
	adopt bool
}

// change takes the project to a manifest and lock. named are the skills that the command
// is about, or nil for all: an edit elsewhere is then left alone and does not stop it.
func (p *Project) change(ctx context.Context, m *lock.Manifest, l *lock.Lock, named []string, options ChangeOptions) (*Report, error) {
	pl, err := p.plan(ctx, m, l, trustStamps)
	if err != nil {
		return nil, err
	}
	for _, s := range pl.steps {
		if options.only != nil && !options.only(s.key) && s.action() != Unchanged {
			s.state = spared
		} else if options.adopt && s.want != nil && s.blocked() && slices.Contains(named, s.key) {
			if err := p.adopt(ctx, s, options.Force); err != nil {
				return nil, err
			}
		}
	}
	isNamed := among(named)
	concerns := func(key string) bool {
		return named == nil || isNamed(key) || !p.lock.Skills[key].Equal(l.Skills[key])
	}
	if err := p.admit(ctx, pl, concerns, options); err != nil {
		return nil, err
	}
	for _, w := range pl.wants {
		if isNamed(w.key) && len(pl.stepsOf(w)) == 0 && p.manifest.Skills[w.key].Inactive == m.Skills[w.key].Inactive {
			p.warn(fault.Warn("not-installed", "%s is locked but not installed, since it is inactive or has no agents", w.key))
		}
	}
	report := p.report(pl, named, options.DryRun)
	if options.DryRun {
		for _, s := range pl.steps {
			if s.needsBackup() {
				report.Backups = append(report.Backups, Backup{Folder: s.label})
			}
		}
		_, err := registry.Each(ctx, pl.toWrite(), func(steps []*step) (files store.Listing, err error) {
			if steps[0].link == "" {
				_, files, err = steps[0].want.write()
			}
			return
		})
		return report, err
	}
	if report.Backups, err = p.apply(ctx, pl); err != nil {
		return nil, err
	}
	return report, nil
}

// admit puts a plan through every check that can stop it. concerns says which skills the command is about.
func (p *Project) admit(ctx context.Context, pl *plan, concerns func(key string) bool, options ChangeOptions) error {
	written := map[string]bool{}
	for _, steps := range pl.toWrite() {
		written[steps[0].key] = true
	}
	present := map[string]bool{}
	var errs []error
	for _, s := range pl.steps {
		if s.state == Linked {
			p.warn(fault.Warn("linked", "%s is a link to %s; do not commit it", s.label, s.owned.Link).WithHint("skillmoor unlink %s", s.key))
		}
		if present[s.key] = present[s.key] || s.want != nil; s.state == Linked && options.frozen {
			errs = append(errs, linkedError(s))
		}
	}
	for _, w := range pl.wants {
		switch {
		case w.broken != nil && concerns(w.key):
			errs = append(errs, w.broken)
		case w.broken != nil:
			p.warn(fault.Warn("unreadable", "%s was left alone: %v", w.key, w.broken))
		case w.local != nil && options.frozen: // its dependencies may have changed
			errs = append(errs, w.check(nil))
		}
	}
	errs = append(errs, p.checkNotices(pl.manifest, pl.lock, func(key string) bool { return written[key] || present[key] && concerns(key) }))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := p.clearTheWay(ctx, pl, concerns, options.Force); err != nil {
		return err
	}
	if _, err := registry.Each(ctx, pl.introducers(), func(w *want) (struct{}, error) { return struct{}{}, w.check(pl.stepsOf(w)) }); err != nil {
		return err
	}
	return p.enforce(ctx, pl, concerns, options)
}

// clearTheWay fails if the plan would replace or delete someone's work, unless forced to.
func (p *Project) clearTheWay(ctx context.Context, pl *plan, concerns func(key string) bool, force bool) error {
	var refused []*step
	var lines []string
	for _, s := range pl.steps {
		if !s.blocked() {
			continue
		}
		changes := s.changes(p.original(ctx, s))
		switch {
		case harmless(changes): // bytecode, in a skill that ships some too
			s.state = s.either(Outdated, Unwanted)
		case !concerns(s.key):
			s.state = spared
			p.warn(fault.Warn("edited", "%s is not as it is locked, and was left alone", s.label).WithHint("skillmoor verify %s", s.key))
		case !force:
			refused, lines = append(refused, s), append(lines, s.obstacle(changes))
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return fault.New(fault.WouldOverwrite, "this would replace or delete work in %s", text.Count(len(refused), "folder")).
		WithDetails(lines...).WithHint("%s, or use --force, which moves it to a backup first", p.howToKeep(refused[0]))
}

func (p *Project) howToKeep(s *step) string {
	folder := text.Arg(p.typed(s.dir))
	if request := p.manifest.Skills[s.key]; request.Path != "" {
		return "this is the copy of a path skill: make the edit in " + text.Arg(p.typed(p.manifest.PathOf(request))) + " and delete " + folder
	}
	keep := "team/" + s.key
	for n := 2; ; n++ { // mv would put it inside a folder that exists
		if _, err := os.Lstat(keep); err != nil {
			break
		}
		keep = fmt.Sprintf("team/%s-%d", s.key, n)
	}
	flags := " --as " + text.Arg(s.key)
	if p.options.Global {
		flags += " --global"
	}
	return fmt.Sprintf("keep it as a path skill (mkdir -p team && mv %s %s && skillmoor add %s%s)", folder, text.Arg(keep), text.Arg("./"+keep), flags)
}

func (s *step) obstacle(changes []FileChange) string {
	switch {
	case s.state == Foreign:
		return s.label + " was not written by skillmoor"
	case len(changes) == 0:
		return s.label + " was edited"
	}
	return s.label + " was edited (" + strings.Join(text.Some(describe(changes), 3), "; ") + ")"
}

// original returns the files that the lock on disk put in a step's folder, if the cache has them.
func (p *Project) original(ctx context.Context, s *step) store.Listing {
	entry, locked := p.lock.Skills[s.key]
	if !locked || s.state == Foreign || !entry.IsPath() && !p.manifest.SameSource(entry) {
		return nil
	}
	w, err := p.want(p.manifest, p.lock, s.key)
	if err != nil || s.owned != nil && s.owned.Digest != w.Digest && s.state != Outdated {
		return nil
	}
	if w.provider != nil { // naming files is not worth a fetch
		cached, err := p.cached()
		if err != nil {
			return nil
		}
		w.provider = cached.Provider(w.provider.Name, w.provider.Source)
	}
	files, _ := registry.Do(ctx, func() (files store.Listing, err error) {
		_, files, err = w.write()
		return
	})
	return files
}
