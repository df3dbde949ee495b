package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// access is what an operation needs of the project.
type access struct {
	write    bool // keep other writers out until Close
	optional bool // there need be no skills.toml yet
	here     bool // do not look above the working directory
	merge    bool // accept a lock with conflict markers
	network  registry.Network
}

func (p *Project) open(ctx context.Context, a access) (err error) {
	if mode := p.options.Mode; mode != "" && mode != Highest && mode != HighestApproved {
		return fault.New(fault.Usage, "there is no mode %q", mode).WithHint("the modes are %s and %s", Highest, HighestApproved)
	}
	if p.options.Offline {
		a.network = registry.Offline
	}
	if p.registry != nil {
		p.registry.Close()
	}
	if p.registry, err = registry.New(registry.Options{Network: a.network, Progress: p.options.Progress, Terminal: p.options.Terminal}); err != nil {
		return err
	}
	if err := p.locate(a); err != nil {
		return err
	}
	if a.write {
		if err := os.MkdirAll(p.root, 0o777); err != nil {
			return err
		}
		if p.release, err = exclude(ctx, p.root, p.options.Waiting); err != nil {
			return err
		}
	}
	if err := p.read(a); err != nil {
		return err
	}
	if p.exists {
		p.remember()
	}
	return nil
}

// remember tells the cache of this project, so that pruning keeps its pins. A cache that
// cannot be written cannot be pruned either.
func (p *Project) remember() { _ = p.registry.Cache().Remember(p.root) }

func (p *Project) locate(a access) (err error) {
	if p.cwd, err = os.Getwd(); err != nil {
		return err
	}
	dir, upward, err := p.options.start()
	if err != nil {
		return err
	}
	switch {
	case p.options.Global:
		if p.home, err = os.UserHomeDir(); err != nil {
			return err
		}
	case !upward:
		if info, err := os.Stat(dir); err == nil && !info.IsDir() || err != nil && !a.here {
			return fault.New(fault.Usage, "%s is not a folder", p.options.Dir).WithHint("--project takes the folder that holds %s", lock.ManifestFile)
		}
	case !a.here:
		repo := nearest(dir, ".git")
		if dir = cmp.Or(nearest(dir, lock.ManifestFile), dir); repo != "" && !contains(repo, dir) {
			p.warn(fault.Warn("outer-project", "the project is in %s, outside this git repository", dir).WithHint("skillmoor init starts one here"))
		}
	}
	if p.root, err = realPath(dir); err != nil {
		return err
	}
	p.repo = cmp.Or(nearest(p.root, ".git"), p.root)
	return nil
}

// start returns the folder in which to look for the project, and whether to look above it too.
func (o Options) start() (dir string, upward bool, err error) {
	switch {
	case o.Global && o.Dir != "":
		return "", false, fault.New(fault.Usage, "--global and --project name different projects").WithHint("give one of them")
	case o.Global:
		dir, err = os.UserConfigDir()
		return filepath.Join(dir, "skillmoor"), false, err
	}
	dir, err = filepath.Abs(o.Dir)
	return dir, o.Dir == "", err
}

// Files returns every path whose appearing or changing can change which project the
// options select, or what it says.
func (o Options) Files() (paths []string) {
	dir, upward, err := o.start()
	for ; err == nil; dir = filepath.Dir(dir) {
		if paths = append(paths, filepath.Join(dir, lock.ManifestFile), filepath.Join(dir, lock.LockFile)); !upward || dir == filepath.Dir(dir) {
			break
		}
	}
	return paths
}

func (p *Project) read(a access) error {
	data, err := p.readFile(lock.ManifestFile)
	if p.exists = data != nil; err != nil {
		return err
	}
	if err := p.checkExists(); err != nil && !a.optional {
		return err
	}
	if p.manifest, err = lock.ParseManifest(data, p.root); err != nil {
		return err
	}
	p.lock = &lock.Lock{}
	p.lockData, err = p.readFile(lock.LockFile)
	if p.onDisk = map[string][]byte{lock.ManifestFile: data, lock.LockFile: p.lockData}; p.lockData == nil {
		return err
	}
	if !a.merge {
		p.lock, err = lock.Parse(p.lockData)
		return err
	}
	var choices []fault.Warning
	p.lock, choices, err = lock.Merge(p.lockData, p.manifest)
	p.warn(choices...)
	return err
}

func (p *Project) checkExists() error {
	if p.exists || p.options.Global {
		return nil
	}
	where := "here or in any folder above"
	if p.options.Dir != "" {
		where = "in " + p.options.Dir
	}
	return fault.New(fault.Usage, "there is no %s %s", lock.ManifestFile, where).WithHint("start with skillmoor add SOURCE, or skillmoor init")
}

// readFile returns a file of the project, or nil if there is none.
func (p *Project) readFile(name string) ([]byte, error) {
	path, err := p.inside(name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
