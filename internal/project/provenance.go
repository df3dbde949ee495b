package project

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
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
func (p *Project) prove(ctx context.Context, wants []*want, online bool) ([]Provenance, error) {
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
	return proofs, err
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
	if _, _, err := w.write(); err != nil {
		return err
	}
	return w.checkRef()
}
