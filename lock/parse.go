package lock

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

const restoreHint = "skillmoor writes this file: restore it from git, or delete it and run skillmoor lock to pin afresh"

// Parse reads a skills.lock. A lock is input from strangers, so every value is checked.
func Parse(data []byte) (*Lock, error) {
	f := file{LockFile, text.Decode(data)}
	if line := f.conflictLine(); line > 0 {
		return nil, fault.New(fault.ProjectInvalid, "the file has merge conflict markers").At(f.name, line).
			WithHint("run skillmoor lock, which keeps the pins of both sides")
	}
	skills, err := f.entries()
	if err != nil {
		return nil, err
	}
	return &Lock{Skills: maps.Clone(skills), saved: data, parsed: skills}, nil
}

type rawLock struct {
	Version int              `toml:"version"`
	Skills  map[string]Entry `toml:"skills"`
}

// decodeInPieces decodes a large lock on all cores, a few tables at a time. Decoded whole, it
// takes twenty times its size in memory. It returns nil if decode is needed to say what is wrong.
func (f file) decodeInPieces() map[string]Entry {
	const table, pieceSize = "\n[skills.", 16 << 10
	head := strings.Index(f.text, table)
	if len(f.text) < 2*pieceSize || head < 0 || strings.TrimSpace(f.text[:head]) != fmt.Sprint("version = ", Version) {
		return nil
	}
	skills := map[string]Entry{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for rest := f.text[head:]; rest != ""; {
		piece := rest
		if next := strings.Index(rest[min(pieceSize, len(rest)):], table); next >= 0 {
			piece = rest[:pieceSize+next+1]
		}
		rest = rest[len(piece):]
		group.Go(func() error {
			var raw rawLock
			meta, err := tomldoc.Decode(piece, &raw)
			mu.Lock()
			defer mu.Unlock()
			expected := len(skills) + len(raw.Skills)
			if maps.Copy(skills, raw.Skills); len(skills) != expected || len(meta.Undecoded()) > 0 {
				return errors.ErrUnsupported
			}
			return err
		})
	}
	if group.Wait() != nil {
		return nil
	}
	return skills
}

func (f file) decode() (map[string]Entry, error) {
	raw := rawLock{Skills: map[string]Entry{}}
	meta, err := tomldoc.Decode(f.text, &raw)
	if err != nil { // a newer format may not fit these types, and then that is the news
		var only struct{ Version int }
		if _, versionErr := tomldoc.Decode(f.text, &only); versionErr != nil || only.Version <= Version {
			return nil, f.syntaxError(err).WithHint(restoreHint)
		}
		raw.Version = only.Version
	}
	switch {
	case raw.Version > Version:
		return nil, f.errorAt(toml.Key{"version"}, "the lock has version %d, from a newer skillmoor; this one reads version %d", raw.Version, Version).
			WithHint("upgrade skillmoor")
	case raw.Version != Version:
		return nil, f.errorAt(toml.Key{"version"}, "the lock does not say version = %d", Version).WithHint(restoreHint)
	case len(meta.Undecoded()) > 0:
		return nil, f.errorAt(meta.Undecoded()[0], "unknown key %s", meta.Undecoded()[0]).WithHint(restoreHint)
	}
	return raw.Skills, f.checkTables(meta, "skills")
}

func (f file) entries() (skills map[string]Entry, err error) {
	if skills = f.decodeInPieces(); skills == nil {
		if skills, err = f.decode(); err != nil {
			return nil, err
		}
	}
	keys := sortedKeys(skills)
	if err := f.checkKeys(keys); err != nil {
		return nil, err
	}
	for _, key := range keys {
		if field, err := skills[key].validate(); err != nil {
			return nil, f.errorAt(toml.Key{"skills", key, field}, "the %s of %s %v", field, key, err).WithHint(restoreHint)
		}
	}
	return skills, nil
}

// validate returns the first field that is wrong, and why.
func (e Entry) validate() (field string, err error) {
	if e.IsPath() {
		if e.Path == "" || !e.Equal(Entry{Path: e.Path, Dependencies: e.Dependencies}) {
			return "ref", errors.New("is missing")
		}
		return "", nil
	}
	isID := func(id string) bool { return plumbing.IsHash(id) && id == strings.ToLower(id) }
	src, sourceErr := source.Parse(e.Source, "")
	switch {
	case e.Ref.Provider == "" || e.Ref.Range != "":
		return "ref", errors.New("is not provider:skill")
	case e.Kind != "" && !slices.Contains(skill.Kinds, e.Kind):
		return "kind", errors.New("is not a kind of package")
	case sourceErr != nil || src.HadSecret:
		return "source", errors.New("is not a repository's URL without a login")
	case !validPath(e.Path):
		return "path", errors.New("is not a path inside a repository")
	case !isID(e.Revision):
		return "revision", errors.New("is not a full commit id")
	case !isID(e.Tree):
		return "tree", errors.New("is not a full tree id")
	case !e.Digest.Valid():
		return "digest", errors.New("is not sha256: and 64 hex digits")
	case slices.ContainsFunc(e.Executables, func(path string) bool { return !validPath(path) }):
		return "executables", errors.New("are not all paths inside the skill")
	}
	if e.Requirement != "" {
		if err := e.Requirement.validate(); err != nil {
			return "requirement", fmt.Errorf("is wrong: %w", err)
		}
	}
	for _, key := range sortedKeys(e.Dependencies) {
		if err := e.Dependencies[key].validate(); err != nil || e.Dependencies[key] == "" {
			return "dependencies", fmt.Errorf("give no range for %s", key)
		}
	}
	return "", nil
}
