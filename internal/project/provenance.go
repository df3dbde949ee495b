package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Provenance is how far a pin was traced to its provider.
type Provenance string

// The outcomes.
const (
	NotChecked Provenance = "not-checked"
	Proven     Provenance = "proven"
	Disproven  Provenance = "mismatch"
	Unknown    Provenance = "unknown" // the provider could not be asked
	Own        Provenance = "own"     // a path skill has no provider
)

// prove traces each pin to its provider. It is what catches a pull request that edits a
// committed skill and its digest together.
func (p *Project) prove(ctx context.Context, wants []*want, online bool, old *edition) ([]Provenance, error) {
	proofs, err := registry.Each(ctx, wants, func(w *want) (Provenance, error) {
		switch {
		case w.entry.IsPath():
			return Own, nil
		case !online:
			return NotChecked, nil
		}
		switch err := w.prove(); {
		case err == nil:
			return Proven, nil
		case fault.Is(err, fault.DigestMismatch):
			failure := fault.List(err)[0]
			failure.Code = fault.ProvenanceMismatch
			return Disproven, failure
		case fault.Is(err, fault.ProvenanceMismatch, fault.LockOutdated):
			return Disproven, err
		default:
			return Unknown, err
		}
	})
	errs := []error{err}
	held := slices.DeleteFunc(slices.Collect(maps.Values(p.lock.Skills)), func(e lock.Entry) bool { return !e.Requirement.Holds() && e.Tag == "" })
	for i, w := range wants {
		if branch, follows := p.branchOf(w, held); proofs[i] == Proven && follows {
			if err := p.checkBranch(ctx, w, branch, old); err != nil {
				proofs[i], errs = Disproven, append(errs, err)
			}
		}
	}
	return proofs, errors.Join(errs...)
}

// branchOf returns the branch that the manifest has a pin follow, whatever the lock calls it. It is empty for the
// provider's default one. held are the pins that are at a tag, or held to a branch or rev, whose dependencies go with them.
func (p *Project) branchOf(w *want, held []lock.Entry) (branch string, follows bool) {
	entry := w.entry
	if entry.IsPath() || entry.Tag != "" || entry.Requirement.Holds() {
		return entry.Requirement.Branch()
	}
	for _, other := range held {
		if entry.Requirement == "" && other.Ref.Provider == entry.Ref.Provider && (other.Revision == entry.Revision || other.Branch != "" && other.Branch == entry.Branch) {
			return other.Requirement.Branch()
		}
	}
	return w.followed(), true
}

// checkBranch looks for a pin that is in the provider, but not on its branch. A force-push can
// leave an old pin so. One that is new since the base takes someone's unmerged work.
func (p *Project) checkBranch(ctx context.Context, w *want, branch string, old *edition) error {
	on, err := registry.Do(ctx, func() (bool, error) {
		refs, err := w.provider.Refs()
		if err != nil {
			return false, err
		}
		branch = cmp.Or(branch, refs.Default)
		return w.provider.OnBranch(plumbing.NewHash(w.entry.Revision), branch)
	})
	isNew := old != nil && !old.lock.Skills[w.key].Equal(w.entry)
	if on || err != nil && !isNew {
		return nil
	}
	problem := fmt.Sprintf("%s is pinned to %s, which is in %s but not on its branch %s", w.key, w.entry.Revision, w.provider.Name, branch)
	if isNew {
		return cmp.Or[error](err, fault.New(fault.ProvenanceMismatch, "%s", problem).WithHint("%s", w.repinHint()))
	}
	p.warn(fault.Warn("off-branch", "%s", problem).WithHint("skillmoor update %s", w.key))
	return nil
}

func (w *want) prove() error {
	entry := w.entry
	commit := plumbing.NewHash(entry.Revision)
	reachable, err := w.provider.Reaches(commit, entry.Branch)
	if err != nil {
		return err
	}
	if !reachable {
		return fault.New(fault.ProvenanceMismatch, "%s is pinned to %s, which is on no branch or tag of %s", w.key, entry.Revision, w.provider.Source.URL).
			WithHint("the commit may be from a fork or a pull request, or the history was rewritten; %s", w.repinHint())
	}
	pkg, _, err := w.write()
	if err != nil {
		return err
	}
	if err := w.checkRef(); err != nil {
		return err
	}
	// Reading registry.toml afresh is what makes a quarantine known.
	if _, err := w.track().Notice(w.key); err != nil {
		return err
	}
	return w.proveVersion(pkg.Skill)
}

// proveVersion checks the tag and the version, which reviewers and ranges go by.
func (w *want) proveVersion(s *skill.Skill) error {
	entry := w.entry
	commit := plumbing.NewHash(entry.Revision)
	refs, err := w.provider.Refs()
	if err != nil {
		return err
	}
	if now, exists := refs.Tags[entry.Tag]; entry.Tag != "" && now != commit {
		fate, way := "no longer exists", "skillmoor add "+text.Arg(entry.Ref.String()+"@*")+" pins another version"
		if exists {
			fate, way = "has moved to "+now.String(), "skillmoor update "+w.key+" pins anew, with --force if the content differs"
		}
		return fault.New(fault.ProvenanceMismatch, "%s is pinned to the tag %s at %s, but that tag %s", w.key, entry.Tag, entry.Revision, fate).
			WithHint("a release should never change, so ask its author; install still gets the locked bytes, and %s", way)
	}
	track := w.track()
	track.Locked.Tag = "" // the lock's word for the skill's names is what is being checked
	names, _, err := track.Names()
	if err != nil {
		return err
	}
	for _, name := range append(names, s.Name, "") {
		if slices.ContainsFunc(refs.Releases(name), func(r registry.Release) bool { return r.Commit == commit && r.Version.String() == entry.Version }) {
			return nil
		}
	}
	offer, err := track.Locate(w.provider.Snapshot(commit))
	if err != nil {
		return err
	}
	// A declared version is a label. It answers a range only where no tag is to be had.
	if entry.Version != offer.Version || entry.Requirement.IsRange() && entry.Tag != "" {
		return w.tampered("neither a tag at revision %s nor the skill gives it the version %q", entry.Revision, entry.Version)
	}
	return nil
}
