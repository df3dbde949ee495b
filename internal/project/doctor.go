package project

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/gitconfig"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
	"github.com/skillmoor/skillmoor/sandbox"
)

// Diagnosis is what Doctor found. It is returned with the errors too.
type Diagnosis struct {
	Checks []Checkup `json:"checks"`

	errs []error
}

// Checkup is one thing that was looked at.
type Checkup struct {
	Name string `json:"name"`
	// Status is ok, warning, problem, or unknown where it could not be checked.
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func (d *Diagnosis) note(name, sound string, err error) {
	if err == nil {
		d.Checks = append(d.Checks, Checkup{Name: name, Status: "ok", Detail: sound})
	}
	for _, failure := range fault.List(err) {
		status := "problem"
		if failure.Code == fault.CacheMiss {
			status = "unknown"
		}
		d.Checks, d.errs = append(d.Checks, Checkup{name, status, source.RedactURLs(failure.Headline()), failure.Hint}), append(d.errs, failure)
	}
}

// Doctor checks what skillmoor depends on, and says how to mend each fault. It changes nothing.
func (p *Project) Doctor(ctx context.Context) (*Diagnosis, error) {
	d := &Diagnosis{}
	d.checkGit(ctx)
	if os.Getenv(gitfetch.TokenVariable) != "" {
		d.note("token", gitfetch.TokenVariable+" is set, and so is its host", gitfetch.CheckToken())
	}
	d.checkCache()
	if enforced, err := sandbox.Probe(); err != nil { // all but run works without it
		d.Checks = append(d.Checks, Checkup{"sandbox", "warning", err.Error(), fault.List(explainCell(err))[0].Hint})
	} else {
		d.note("sandbox", enforced, nil)
	}
	switch err := p.open(ctx, access{optional: true}); {
	case err != nil:
		d.note("project", "", err)
	case !p.exists:
		d.note("project", "there is none here, so no provider was asked", nil)
	default:
		d.note("project", text.Count(len(p.lock.Skills), "skill")+" locked in "+p.root, p.lock.Check(p.manifest))
		p.checkProviders(ctx, d)
		d.note("hidden skills", "no user-level skill hides a locked one", p.checkHidden())
	}
	return d, errors.Join(d.errs...)
}

func (d *Diagnosis) checkGit(ctx context.Context) {
	version, err := gitcmd.In("").Line(ctx, "version")
	if errors.Is(err, exec.ErrNotFound) {
		d.Checks = append(d.Checks, Checkup{"git", "warning", "git is not on PATH, so its credential helpers, mirrors and proxies are not used", "install git; public HTTPS, tokens and SSH work without it"})
		return
	}
	_, err = gitconfig.Load()
	d.note("git", version, err)
}

func (d *Diagnosis) checkCache() {
	cache, err := store.Locate()
	if err != nil {
		d.note("cache", "", err)
		return
	}
	damaged, err := cache.Examine()
	if err != nil {
		err = fault.New(fault.IOFailed, "the cache in %s cannot be used: %v", cache.Dir(), err).WithHint("make that folder yours to write, or set SKILLMOOR_CACHE_DIR")
	} else if damaged > 0 {
		err = fault.New(fault.DigestMismatch, "the cache in %s has %s", cache.Dir(), text.Count(damaged, "damaged item")).WithHint("skillmoor cache verify drops them")
	}
	d.note("cache", cache.Dir()+" is sound, and can be written", err)
}

// checkProviders asks each for its branches, with whatever credentials a fetch would use.
func (p *Project) checkProviders(ctx context.Context, d *Diagnosis) {
	names := sortedKeys(p.manifest.Providers)
	branches, errs := registry.EachAlone(ctx, names, func(name string) (string, error) {
		if p.options.Offline {
			return "", fault.New(fault.CacheMiss, "%s was not asked", name).WithHint("leave out --offline")
		}
		_, branch, err := p.provider(p.manifest, name).Branch(p.manifest.Providers[name].Branch)
		return branch, err
	})
	for i, name := range names {
		d.note("provider "+name, p.manifest.Providers[name].Source.URL+" can be read, and has "+branches[i], errs[i])
	}
}

// checkHidden finds the user-level skills that an agent may take in place of a locked one with other content.
func (p *Project) checkHidden() error {
	home, err := os.UserHomeDir()
	if err != nil || p.options.Global {
		return err
	}
	var errs []error
	for _, key := range sortedKeys(p.lock.Skills) {
		w, err := p.want(p.manifest, p.lock, key)
		if err != nil || w.claims.Kind != "" { // verify says what is wrong with it
			continue
		}
		for _, id := range p.placed()[key].active {
			a, _ := agent.Find(id)
			dir, hasFolder := a.GlobalDir(home)
			theirs, _ := realPath(filepath.Join(dir, key))
			files, err := store.HashFolder(theirs)
			if !hasFolder || err != nil || len(files) == 0 || w.underlies(files) || theirs == filepath.Join(p.root, a.ProjectDir, key) {
				continue
			}
			errs = append(errs, fault.New(fault.InstallDrift, "the locked skill %s is hidden by %s, which has the same name and other content", key, filepath.Join(dir, key)).
				WithHint("rename or remove that folder; if skillmoor put it there, run skillmoor remove --global %s", text.Arg(key)))
		}
	}
	return errors.Join(errs...)
}
