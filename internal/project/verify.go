package project

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Verified is what Verify found. It is returned with the errors too.
type Verified struct {
	Skills []VerifiedSkill `json:"skills"`
	// Unmanaged are the folders among the agents' skills that are not skillmoor's.
	Unmanaged         []string `json:"unmanaged"`
	ProvenanceChecked bool     `json:"provenance_checked"`
	// PolicyChanges are how the project differs from the base, if there is one, in what it trusts.
	PolicyChanges []policy.Change `json:"policy_changes"`
}

// VerifiedSkill is one skill's part of that.
type VerifiedSkill struct {
	Name       string           `json:"name"`
	State      State            `json:"state"`
	Provenance Provenance       `json:"provenance"`
	Folders    []VerifiedFolder `json:"folders"`
}

// VerifiedFolder is one copy of a skill.
type VerifiedFolder struct {
	Path    string       `json:"path"`
	State   State        `json:"state"`
	Changes []FileChange `json:"changes"`
}

// Verify checks the manifest against the lock, and the lock against the disk, hashing
// everything. If online, it also proves each pin against its provider. With names, it
// checks only those skills. With a base, that git revision's policy must hold too.
func (p *Project) Verify(ctx context.Context, names []string, online bool, base string) (*Verified, error) {
	a := access{network: registry.Offline}
	if online {
		a.network = registry.Fresh
	}
	if err := p.open(ctx, a); err != nil {
		return nil, err
	}
	keys, err := p.keysOf(names)
	if err != nil {
		return nil, err
	}
	outdated := p.lock.Check(p.manifest)
	pl, err := p.plan(ctx, p.manifest, p.lock, hashAll)
	if err != nil {
		return nil, errors.Join(outdated, err)
	}
	result := &Verified{ProvenanceChecked: online}
	if result.Unmanaged, err = p.unmanaged(pl); err != nil {
		return nil, err
	}
	var old *edition
	if base != "" {
		at, err := p.editionAt(ctx, base)
		if err != nil {
			return nil, err
		}
		old = &at
	}
	policies, misruled := p.policiesFor(ctx, base, old, result)
	for _, failure := range fault.List(misruled) {
		if failure.Hint == registry.GoOnline {
			failure.Hint = "skillmoor verify --online fetches the policy-pack"
		}
	}
	for _, rules := range policies {
		misruled = errors.Join(misruled, p.checkUnmanaged(ctx, rules, pl))
	}
	chosen := amongOrAll(keys)
	pl.narrow(chosen)

	// Proving comes first: it fills the cache, so that changed files can be named.
	proofs, unproven := p.prove(ctx, pl.wants, online, old)
	folders, drift := p.verifyFolders(ctx, pl, outdated != nil)
	_, untrue := registry.Each(ctx, pl.wants, func(w *want) (struct{}, error) {
		if online && !w.entry.IsPath() { // proving has checked them
			return struct{}{}, nil
		}
		return struct{}{}, p.verifyClaims(w, pl.stepsOf(w))
	})
	for _, rules := range policies {
		misruled = errors.Join(misruled, p.verifyPolicy(ctx, rules, pl))
	}
	for i, w := range pl.wants {
		result.Skills = append(result.Skills, VerifiedSkill{w.key, stateOf(pl.stepsOf(w)), proofs[i], folders[w.key]})
	}
	p.warn(p.checkCommittable(ctx, slices.DeleteFunc(pl.steps, func(s *step) bool { return s.want == nil || s.expected() == nil }))...)
	withdrawn := p.checkNotices(p.manifest, p.lock, chosen)
	return result, errors.Join(outdated, drift, p.checkAbandoned(old, result.Unmanaged, chosen), untrue, unproven, withdrawn, misruled)
}

// checkAbandoned refuses a folder that was locked at the base and no longer is: an agent still loads it, and nothing checks it.
func (p *Project) checkAbandoned(old *edition, unmanaged []string, chosen func(key string) bool) error {
	if old == nil {
		return nil
	}
	var errs []error
	for _, label := range unmanaged {
		if _, wasLocked := old.lock.Skills[path.Base(label)]; wasLocked && chosen(path.Base(label)) {
			errs = append(errs, fault.New(fault.InstallDrift, "%s was locked%s, and is still there with no pin", label, old.at).
				WithHint("delete it, or move it to a folder such as team/%s and add that", path.Base(label)))
		}
	}
	return errors.Join(errs...)
}

// policiesFor returns the policies that a verification goes by, and notes how they differ. A
// pull request can loosen its own, so the base's holds as well.
func (p *Project) policiesFor(ctx context.Context, base string, old *edition, result *Verified) ([]*policy.Policy, error) {
	now, err := p.policyOf(ctx, p.manifest, p.lock)
	if err != nil {
		return nil, err
	} else if old == nil {
		return []*policy.Policy{now}, nil
	}
	then, err := p.loadPolicy(ctx, *old)
	if err != nil {
		return nil, atRevision(base, err)
	}
	result.PolicyChanges = policy.StandOf(old.manifest, then).Changes(policy.StandOf(p.manifest, now))
	return []*policy.Policy{now, then}, nil
}

func (p *Project) verifyFolders(ctx context.Context, pl *plan, outdated bool) (map[string][]VerifiedFolder, error) {
	folders := map[string][]VerifiedFolder{}
	var errs []error
	var missing []string
	for _, s := range pl.steps {
		stale := s.want == nil && outdated // LOCK_OUTDATED says it all
		if s.state == gone || s.state == unmanaged || stale {
			continue
		}
		folder := VerifiedFolder{Path: s.label, State: s.state}
		switch s.state {
		case Installed:
		case Linked:
			errs = append(errs, linkedError(s))
		case Unreadable:
			errs = append(errs, s.want.broken)
		case Missing:
			missing = append(missing, s.label)
		default:
			if s.want != nil && (s.state != Outdated || s.want.local != nil) {
				s.written = p.original(ctx, s)
				folder.Changes = s.changes(s.written)
			}
			errs = append(errs, p.driftError(s, folder.Changes))
		}
		folders[s.key] = append(folders[s.key], folder)
	}
	if len(missing) > 0 {
		errs = append(errs, fault.New(fault.InstallDrift, "missing: %s", text.Count(len(missing), "locked folder")).
			WithDetails(text.Some(missing, 20)...).WithHint("skillmoor install"))
	}
	return folders, errors.Join(errs...)
}

func (p *Project) driftError(s *step, changes []FileChange) error {
	if s.want == nil {
		return fault.New(fault.InstallDrift, "%s is still installed, but no longer wanted", s.label).WithHint("skillmoor install")
	}
	against := "the lock"
	if s.want.local != nil {
		against = "its source, " + s.want.entry.Path
	}
	failure := fault.New(fault.InstallDrift, "%s does not match %s", s.label, against).WithDetails(text.Some(describe(changes), 20)...)
	if len(changes) > 0 {
		failure.About = s.label + "/" + changes[0].Path
	}
	switch {
	case s.state == Outdated && s.want.local == nil:
		failure = failure.WithDetails("it is unedited, but the lock has changed since it was installed")
	case s.found == nil:
		failure = failure.WithDetails("it is a file or a symlink, not a folder")
	case len(changes) == 0:
		failure = failure.WithDetails("its files hash to " + string(s.found.Digest()) + "; skillmoor verify --online names those that differ")
	}
	switch {
	case !s.blocked() || harmless(changes):
		return failure.WithHint("skillmoor install")
	case len(changes) > 0 && !slices.ContainsFunc(changes, func(c FileChange) bool { return !c.LineEnds && c.Change != fileMode }):
		return failure.WithHint("git probably converted the line ends: run skillmoor install --force, then git add --renormalize %s, and commit it with its %s",
			text.Arg(p.typed(filepath.Dir(s.dir))), attributesFile)
	}
	return failure.WithHint("skillmoor install shows how to keep the edit; with --force it restores the folder and keeps a backup")
}

// verifyClaims checks what the lock says of a skill against its files, if they are at hand.
func (p *Project) verifyClaims(w *want, steps []*step) error {
	if !w.readable() {
		return nil
	}
	switch err := w.check(steps); {
	case !fault.Is(err, fault.CacheMiss):
		return err
	case len(steps) == 0: // otherwise its folders are reported
		p.warn(fault.Warn("not-checked", "the lock's claims about %s were not checked: it is neither installed nor cached", w.key).WithHint("skillmoor verify --online"))
	}
	return nil
}

// unmanaged lists what else is in the project's agent folders, and in any more.
func (p *Project) unmanaged(pl *plan, more ...string) ([]string, error) {
	dirs, err := p.folders().ofAgents(agentsOf(p.manifest, lock.Request{}))
	if err != nil {
		return nil, err
	}
	ours := map[string]bool{}
	for _, s := range pl.steps {
		dirs, ours[s.dir] = append(dirs, filepath.Dir(s.dir)), s.state != unmanaged
	}
	dirs = slices.Sorted(slices.Values(append(dirs, more...)))
	var labels []string
	for _, dir := range slices.Compact(dirs) {
		entries, err := os.ReadDir(dir)
		if err != nil && !absent(err) {
			return nil, err
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !ours[path] && !entry.Type().IsRegular() && entry.Name() != localYard {
				labels = append(labels, p.label(path))
			}
		}
	}
	return labels, nil
}
