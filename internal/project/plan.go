package project

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// State is how a folder stands to what the lock wants there.
type State string

// The states.
const (
	Installed  State = "installed"
	Inactive   State = "inactive" // of a skill, not a folder
	Missing    State = "missing"
	Drifted    State = "drifted"  // right, but for file modes or bytecode
	Outdated   State = "outdated" // unedited, but from an earlier pin
	Unwanted   State = "unwanted" // unedited, and no longer in the lock
	Edited     State = "edited"
	Foreign    State = "foreign"    // skillmoor did not write it
	Linked     State = "linked"     // to a working copy, on this machine
	Unreadable State = "unreadable" // the source of this path skill cannot be read

	gone      State = "gone"      // neither wanted nor there
	unmanaged State = "unmanaged" // not wanted, and not skillmoor's
	spared    State = "spared"    // edited or foreign, but not what this command is about
)

// plan is the wanted state of the agent folders against their actual state.
// install applies it, verify reports it, and a dry run prints it.
type plan struct {
	manifest *lock.Manifest
	lock     *lock.Lock
	wants    []*want
	steps    []*step // sorted by key and folder
}

// step is one skill's folder in one agent folder.
type step struct {
	key       string
	dir       string // its real path
	label     string
	want      *want  // nil if nothing belongs here
	owned     *owned // nil if the record does not have it
	wasWanted bool   // by the project files as they are on disk
	link      string // the working copy that it is to become a symlink to

	state State
	stamp string
	found store.Listing // nil if the stamp vouched for it

	// lastCopy is set for the copy of a path skill whose source is gone.
	lastCopy bool

	// Once its new folder is staged:
	written  store.Listing
	newStamp string
}

func (s *step) blocked() bool { return s.state == Edited || s.state == Foreign }

// scrutiny is how hard a plan looks at the folders.
type scrutiny bool

const (
	trustStamps scrutiny = false
	hashAll     scrutiny = true
)

func (p *Project) plan(ctx context.Context, m *lock.Manifest, l *lock.Lock, look scrutiny) (*plan, error) {
	return p.planFor(ctx, m, l, look, every)
}

// planFor looks at the folders of only some skills. Such a plan cannot be applied.
func (p *Project) planFor(ctx context.Context, m *lock.Manifest, l *lock.Lock, look scrutiny, chosen func(key string) bool) (*plan, error) {
	pl := &plan{manifest: m, lock: l}
	var err error
	if pl.wants, err = p.wants(ctx, m, l); err != nil {
		return nil, err
	}
	if pl.steps, err = p.steps(pl); err != nil {
		return nil, err
	}
	if err := p.checkOverlap(pl); err != nil {
		return nil, err
	}
	pl.narrow(chosen)
	_, err = registry.Each(ctx, pl.steps, func(s *step) (_ struct{}, err error) {
		s.state, err = p.inspect(ctx, s, look)
		if s.want != nil && p.linking[s.key] != "" {
			if s.link = p.linking[s.key]; s.state == Installed || s.state == Drifted {
				s.state = Outdated
			}
		}
		return
	})
	return pl, err
}

func (pl *plan) narrow(chosen func(key string) bool) {
	pl.wants = slices.DeleteFunc(pl.wants, func(w *want) bool { return !chosen(w.key) })
	pl.steps = slices.DeleteFunc(pl.steps, func(s *step) bool { return !chosen(s.key) })
}

// steps returns the folders that are wanted, and those that skillmoor may have put there before.
func (p *Project) steps(pl *plan) ([]*step, error) {
	folders := p.folders()
	byDir := map[string]*step{}
	at := func(dir string) *step {
		if byDir[dir] == nil {
			byDir[dir] = &step{key: filepath.Base(dir), dir: dir, label: p.label(dir)}
		}
		return byDir[dir]
	}
	now, before := placements(pl.manifest, pl.lock), placements(p.manifest, p.lock)
	for _, w := range pl.wants {
		dirs, err := folders.of(now[w.key].active, w.claims)
		if err != nil {
			return nil, err
		}
		for _, dir := range dirs {
			at(filepath.Join(dir, w.key)).want = w
		}
	}
	// With committed folders, a fresh clone has no record; the old lock knows them.
	for key, entry := range p.lock.Skills {
		agents := before[key].all
		if agents == nil {
			agents = agentsOf(p.manifest, lock.Request{})
		}
		dirs, _ := folders.of(agents, entry.Claims)
		for _, dir := range dirs {
			at(filepath.Join(dir, key)).wasWanted = len(before[key].active) > 0
		}
	}
	recorded, err := p.readRecord()
	if len(recorded) == 0 { // nor, once an agent is taken out of the manifest, does the lock
		for _, dir := range folders.marked() {
			at(dir)
		}
	}
	for label, folder := range recorded {
		dir := filepath.Join(p.root, label)
		if byDir[dir] == nil {
			var ok bool
			if dir, ok = folders.recorded(label); !ok {
				continue
			}
		}
		at(dir).owned = &folder
	}
	return distinctSteps(byDir), err
}

// distinctSteps sorts the steps. Where a disk ignores case and a key was renamed by case
// alone, the old folder is the new one, and must not be removed as unwanted.
func distinctSteps(byDir map[string]*step) []*step {
	wanted := map[string]*step{}
	for dir, s := range byDir {
		if s.want != nil {
			wanted[lock.FolderKey(dir)] = s
		}
	}
	var steps []*step
	for dir, s := range byDir {
		if twin := wanted[lock.FolderKey(dir)]; s.want != nil || twin == nil || !sameFile(dir, twin.dir) {
			steps = append(steps, s)
		}
	}
	slices.SortFunc(steps, func(a, b *step) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.dir, b.dir)) })
	return steps
}

func sameFile(a, b string) bool {
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// checkOverlap refuses a path skill that would be copied onto or into itself.
func (p *Project) checkOverlap(pl *plan) error {
	for _, w := range pl.wants {
		if w.local == nil {
			continue
		}
		for _, s := range pl.steps {
			if w.readsFrom(s.dir) {
				return fault.New(fault.Usage, "the source of %s, %s, overlaps %s, which skillmoor writes", w.key, w.entry.Path, s.label).
					WithHint("move the skill to a folder of its own outside the agent folders, such as team/%s, and add that", w.key)
			}
		}
	}
	return nil
}

func overlap(a, b string) bool { return contains(a, b) || contains(b, a) }

// stepsOf returns the steps of the folders that should hold a skill.
func (pl *plan) stepsOf(w *want) []*step {
	first, _ := slices.BinarySearchFunc(pl.steps, w.key, func(s *step, key string) int { return cmp.Compare(s.key, key) })
	var steps []*step
	for _, s := range pl.steps[first:] {
		if s.key != w.key {
			break
		}
		if s.want == w {
			steps = append(steps, s)
		}
	}
	return steps
}

// stateOf returns the state of a skill: that of its folder which most needs attention.
func stateOf(steps []*step) State {
	for _, state := range []State{Unreadable, Linked, Edited, Foreign, Missing, Outdated, Drifted, Installed} {
		if slices.ContainsFunc(steps, func(s *step) bool { return s.state == state }) {
			return state
		}
	}
	return Inactive
}

// toWrite returns the steps that get new files, grouped by skill.
func (pl *plan) toWrite() [][]*step {
	var groups [][]*step
	for _, s := range pl.steps {
		if s.want == nil || s.state != Missing && s.state != Outdated && !s.blocked() {
			continue
		}
		if last := len(groups) - 1; last >= 0 && groups[last][0].want == s.want {
			groups[last] = append(groups[last], s)
		} else {
			groups = append(groups, []*step{s})
		}
	}
	return groups
}

// byAgentFolder groups the steps by the folder that holds them.
func (pl *plan) byAgentFolder() map[string][]*step {
	groups := map[string][]*step{}
	for _, s := range pl.steps {
		groups[filepath.Dir(s.dir)] = append(groups[filepath.Dir(s.dir)], s)
	}
	return groups
}
