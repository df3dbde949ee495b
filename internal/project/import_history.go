package project

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/importer"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// dig is the search of one provider's history for the commits that some skills were installed from.
type dig struct {
	provider *registry.Provider
	open     []*incoming
	visited  map[plumbing.Hash]bool
	tried    map[state]bool
	// likely is the newest commit with the very files that are installed. It stands in if the record matches none.
	likely map[*incoming]plumbing.Hash
	copies map[*incoming]installedCopy
}

// state is one content that a skill's folder has had.
type state struct {
	skill *incoming
	tree  plumbing.Hash
}

// searchHistory gives each skill the newest commit that has it as it was recorded. It looks at
// where their refs are now, then ever further back from there, and then along every other ref.
func (ts *targets) searchHistory(ctx context.Context, provider *registry.Provider, skills []*incoming) error {
	d := &dig{provider, slices.Clone(skills), map[plumbing.Hash]bool{}, map[state]bool{}, map[*incoming]plumbing.Hash{}, map[*incoming]installedCopy{}}
	byStart := map[plumbing.Hash][]*incoming{}
	var starts []plumbing.Hash
	for _, s := range skills {
		tips, err := registry.Do(ctx, func() ([]plumbing.Hash, error) { return ts.startOf(s) })
		if d.copies[s] = readCopy(s.folders); err != nil {
			return err
		}
		if byStart[tips[0]] = append(byStart[tips[0]], s); len(byStart[tips[0]]) == 1 {
			starts = append(starts, tips[0])
		}
	}
	refs, _ := provider.Refs() // startOf has had them
	for _, start := range starts {
		d.open, d.visited = byStart[start], map[plumbing.Hash]bool{}
		if err := d.lookAt(ctx, []plumbing.Hash{start}); err != nil {
			return err
		}
		for _, tips := range [][]plumbing.Hash{{start}, refs.Tips()} {
			if err := d.lookBack(ctx, tips); err != nil {
				return err
			}
		}
		if err := d.lookElsewhere(ctx, start); err != nil {
			return err
		}
		for _, s := range d.open {
			d.giveUp(s)
		}
	}
	return nil
}

// lookElsewhere follows the open skills that were found by name to the folders they had before.
func (d *dig) lookElsewhere(ctx context.Context, start plumbing.Hash) error {
	var lost []*incoming
	for _, s := range d.open {
		for tried := map[string]bool{}; s.byName && s.evidence == "" && d.likely[s].IsZero() && !tried[s.Path]; {
			tried[s.Path] = true
			former, err := registry.Do(ctx, func() (string, error) { return d.formerPath(s, start, tried) })
			if former != "" {
				s.Path, d.open, d.visited = former, []*incoming{s}, map[plumbing.Hash]bool{}
				err = d.lookBack(ctx, []plumbing.Hash{start})
			}
			if err != nil {
				return err
			}
		}
		if s.evidence == "" {
			lost = append(lost, s)
		}
	}
	d.open = lost
	return nil
}

// formerPath returns where a skill's name leads in the newest commit that has none of the tried folders.
func (d *dig) formerPath(s *incoming, start plumbing.Hash, tried map[string]bool) (string, error) {
	log, err := d.provider.Log([]plumbing.Hash{start})
	dirs := sortedKeys(tried)
	for i := 0; i < len(log) && err == nil; i++ {
		var trees map[string]plumbing.Hash
		if trees, err = d.provider.TreesAt(log[i], dirs); err != nil || slices.ContainsFunc(dirs, func(dir string) bool { return !trees[dir].IsZero() }) {
			continue
		}
		offer, err := d.provider.Snapshot(log[i]).Find(lock.Ref{Skill: s.Name}, ".")
		if err != nil {
			return "", unanswered(err)
		}
		return offer.Path, nil
	}
	return "", err
}

func (d *dig) lookBack(ctx context.Context, tips []plumbing.Hash) error {
	if len(d.open) == 0 {
		return nil
	}
	log, err := registry.Do(ctx, func() ([]plumbing.Hash, error) { return d.provider.Log(tips) })
	log = slices.DeleteFunc(log, func(commit plumbing.Hash) bool { return d.visited[commit] })
	const first, most = 64, 2048 // what was installed is usually recent, and a long history's trees are large
	for window := first; len(log) > 0 && len(d.open) > 0 && err == nil; window = min(4*window, most) {
		n := min(window, len(log))
		err, log = d.lookAt(ctx, log[:n]), log[n:]
	}
	return err
}

// lookAt tries each state of the open skills' folders that first shows in these commits.
func (d *dig) lookAt(ctx context.Context, commits []plumbing.Hash) error {
	dirs := make([]string, len(d.open))
	for i, s := range d.open {
		dirs[i] = s.Path
	}
	trees, err := registry.Each(ctx, commits, func(commit plumbing.Hash) (map[string]plumbing.Hash, error) { return d.provider.TreesAt(commit, dirs) })
	if err != nil {
		return err
	}
	type sighting struct {
		state
		commit plumbing.Hash
	}
	var fresh []sighting
	for i, commit := range commits {
		d.visited[commit] = true
		for _, s := range d.open {
			if tree, exists := trees[i][s.Path]; exists && !d.tried[state{s, tree}] {
				fresh, d.tried[state{s, tree}] = append(fresh, sighting{state{s, tree}, commit}), true
			}
		}
	}
	verdicts, err := registry.Each(ctx, fresh, func(seen sighting) (Evidence, error) {
		evidence, err := d.weigh(seen.state, seen.commit)
		if fault.Is(err, fault.LimitExceeded) { // no such state could be pinned
			return "", nil
		}
		return evidence, err
	})
	for i, seen := range fresh {
		switch s := seen.skill; {
		case verdicts[i] == "" || s.evidence != "":
		case verdicts[i] != ByFiles || s.Tree+s.Hash == "":
			s.Commit, s.evidence = seen.commit.String(), verdicts[i]
		case d.likely[s].IsZero():
			d.likely[s] = seen.commit
		}
	}
	d.open = slices.DeleteFunc(d.open, func(s *incoming) bool { return s.evidence != "" })
	return err
}

// weigh returns the best evidence that a state is the one that was installed, or nothing.
func (d *dig) weigh(at state, commit plumbing.Hash) (Evidence, error) {
	if at.tree.String() == at.skill.Tree {
		return ByTree, nil
	}
	blobs, links, err := d.provider.Blobs(commit, at.tree)
	if err == nil && at.skill.Hash != "" {
		var contents [][]byte
		contents, err = d.provider.ReadBlobs(commit, blobs)
		files := make([]importer.File, len(contents))
		for i := range contents {
			files[i] = importer.File{Path: blobs[i].Path, Content: contents[i]}
		}
		if err == nil && importer.HasHash(files, at.skill.Hash) {
			return ByHash, nil
		}
	}
	if err == nil && d.copies[at.skill].is(blobs, links) {
		return ByFiles, nil
	}
	return "", err
}

func (d *dig) giveUp(s *incoming) {
	if commit := d.likely[s]; !commit.IsZero() {
		s.Commit, s.evidence = commit.String(), ByFiles
		return
	}
	what := "the installed files, and nothing else was recorded"
	if s.Tree+s.Hash != "" {
		what = "the recorded hash " + (s.Tree + s.Hash)[:min(12, len(s.Tree+s.Hash))]
	}
	s.skipped = errors.New("no commit of " + d.provider.Source.URL + " matches " + what + "; skillmoor add pins what it has now")
}

// installedCopy is the git ids that each file of an installed folder may have had: as it is, and with LF line ends.
type installedCopy map[string][2]plumbing.Hash

// readCopy reads the first of a skill's folders. What cannot be read matches nothing.
func readCopy(folders []string) installedCopy {
	files := installedCopy{}
	if len(folders) == 0 {
		return files
	}
	_ = store.Walk(folders[0], func(name string, entry fs.DirEntry) error {
		var data []byte
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= 64<<20 {
			data, _ = os.ReadFile(filepath.Join(folders[0], name))
		}
		if !importer.Omits(name) {
			files[name] = [2]plumbing.Hash{
				plumbing.ComputeHash(plumbing.BlobObject, data), plumbing.ComputeHash(plumbing.BlobObject, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))),
			}
		}
		return nil
	})
	return files
}

// is reports whether the copy was made from these blobs. With symlinks, it has more files than they.
func (c installedCopy) is(blobs []registry.Blob, links bool) bool {
	blobs = slices.DeleteFunc(slices.Clone(blobs), func(b registry.Blob) bool { return importer.Omits(b.Path) || store.Litter(path.Base(b.Path)) })
	return len(blobs) > 0 && (links || len(blobs) == len(c)) && !slices.ContainsFunc(blobs, func(b registry.Blob) bool {
		ids := c[b.Path]
		return !slices.Contains(ids[:], b.ID)
	})
}
