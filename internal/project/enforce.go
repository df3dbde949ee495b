package project

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/skillmoor/skillmoor/internal/audit"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// enforce is the gate of policy, signatures and audit. It stops a plan for the skills that the
// command concerns, and only warns of the others, so that they can be mended one at a time.
func (p *Project) enforce(ctx context.Context, pl *plan, concerns func(key string) bool, options ChangeOptions) error {
	rules, err := p.policyOf(ctx, pl.manifest, pl.lock)
	if err != nil {
		return err
	}
	p.newPacks = p.movedPacks(pl.manifest, pl.lock)
	newRules := len(p.newPacks) > 0
	notices, err := p.noticesUnder(ctx, rules, pl)
	if err != nil {
		return err
	}
	reviews, errs := registry.EachAlone(ctx, pl.wants, func(w *want) (review, error) {
		if !w.readable() {
			return review{}, nil
		}
		if err := p.forbidden(w.key, w.entry, rules.Judge(w.policyPin(notices[w.key]))); err != nil {
			return review{}, err
		}
		return p.review(rules, w, pl.stepsOf(w), concerns(w.key) || newRules)
	})
	confirm := surprises{lines: p.packChanges(ctx, rules, pl.manifest)}
	for i, w := range pl.wants {
		written := slices.ContainsFunc(pl.stepsOf(w), func(s *step) bool { return s.action() == Restored && !s.blocked() })
		leaving := pl.manifest.Skills[w.key].Inactive && !p.manifest.Skills[w.key].Inactive && p.lock.Skills[w.key].Equal(w.entry)
		if isRefusal(errs[i]) && (!concerns(w.key) || leaving) && !newRules && !written {
			p.warn(fault.Warn("policy", "%s", fault.List(errs[i])[0].Headline()))
			errs[i] = nil
		}
		if !options.adopt || slices.ContainsFunc(pl.stepsOf(w), func(s *step) bool { return s.state == Missing }) { // what is taken over runs already
			if confirm.lines = append(confirm.lines, reviews[i].confirm...); reviews[i].confirm != nil {
				confirm.review = cmp.Or(confirm.review, p.commandOn("audit", w.entry))
			}
		}
		p.warn(reviews[i].warnings...)
	}
	if slices.ContainsFunc(pl.wants, func(w *want) bool { return concerns(w.key) }) && pl.steps != nil {
		errs = append(errs, p.checkUnmanaged(ctx, rules, pl))
	}
	if err := errors.Join(append(errs, context.Cause(ctx))...); err != nil {
		return err
	}
	return p.checkPins(pl.lock, confirm, options)
}

// movedPacks returns the keys of the policy-packs that a lock has other content for.
func (p *Project) movedPacks(m *lock.Manifest, l *lock.Lock) []string {
	return slices.DeleteFunc(slices.Clone(m.Policy.Extends), func(key string) bool { return p.lock.Skills[key].Digest == l.Skills[key].Digest })
}

// packChanges lists how a new version of a pack may loosen the policy. A rule that it only adds cannot.
func (p *Project) packChanges(ctx context.Context, rules *policy.Policy, m *lock.Manifest) (lines []string) {
	if !slices.ContainsFunc(p.newPacks, func(key string) bool { return p.lock.Skills[key].Digest != "" }) {
		return nil
	}
	before, err := p.policySoFar(ctx, m)
	if err != nil { // the update may be what mends it
		return []string{"the policy-pack " + p.newPacks[0] + " cannot be compared with its locked version"}
	}
	for _, change := range policy.StandOf(m, before).Changes(policy.StandOf(m, rules)) {
		if change.Kind != "rule" || change.Before != "" {
			lines = append(lines, change.String())
		}
	}
	return lines
}

// noticesUnder is noticesOn, except that where channels matter, a provider whose registry.toml was never seen is asked.
func (p *Project) noticesUnder(ctx context.Context, rules *policy.Policy, pl *plan) (map[string]registry.Notice, error) {
	cached, err := p.cached()
	if err == nil && rules.LimitsChannels() {
		_, err = registry.Each(ctx, pl.wants, func(w *want) (_ struct{}, err error) {
			if w.provider == nil {
				return
			}
			if _, err = cached.Provider(w.provider.Name, w.provider.Source).Notices(w.followed()); err != nil {
				_, err = w.provider.Notices(w.followed())
			}
			if fault.Is(err, fault.CacheMiss) {
				p.warn(fault.Warn("not-checked", "the channels that %s gives its releases are not known here", w.provider.Name).WithHint("skillmoor verify --online"))
				err = nil
			}
			return
		})
	}
	return p.noticesOn(pl.manifest, pl.lock), err
}

// review is what there is to say of a skill that passed.
type review struct {
	confirm  []string
	warnings []fault.Warning
}

// review audits a new pin in full. An old one is vetted where that costs no further reading, or where a signer is expected.
func (p *Project) review(rules *policy.Policy, w *want, steps []*step, concerned bool) (r review, err error) {
	isNew := !w.entry.IsPath() && p.lock.Skills[w.key].Digest != w.Digest
	hashed := slices.ContainsFunc(steps, func(s *step) bool { return s.state == Installed && s.found != nil })
	written := slices.ContainsFunc(steps, func(s *step) bool { return s.action() == Restored })
	if !isNew && w.local == nil && (written || !concerned || !hashed && rules.Rules(w.policyPin(registry.Notice{})) == nil) {
		w.gate = func(pkg *registry.Package, files store.Listing) error {
			return p.vet(rules, w.specimenOf(contentOf(pkg, files)))
		}
		return r, nil
	}
	s, err := w.specimen(steps)
	if err == nil {
		err = p.vet(rules, s)
	}
	if err != nil || !isNew {
		return r, err
	}
	old, was := p.earlierPin(w.key, w.entry)
	if r.confirm = p.signerChange(rules, s, old.Signer); rules.Approves(w.Digest) {
		return r, nil
	}
	findings, err := audit.All(s.Content, w.claims.Permissions)
	for _, f := range findings {
		place := fault.Place(path.Join(w.key, f.File), f.Line)
		if f.Severity == audit.Reported {
			r.warnings = append(r.warnings, fault.Warn("audit-"+f.Rule, "%s: %s", place, f.Message))
		} else if nested := f.File != skill.Markdown && skill.IsMarkdown(path.Base(f.File)); !was || nested { // an update's own are among its wider permissions
			r.confirm = append(r.confirm, place+" has "+f.Message)
		}
	}
	return r, err
}

// signerChange says how an update is not surely by the signer of the pin that it replaces.
func (p *Project) signerChange(rules *policy.Policy, s specimen, before string) []string {
	switch signature, _ := p.readSignature(s); { // it has been read
	case before == "":
		return nil
	case signature == nil:
		return []string{s.key + " was signed by " + before + ", and is no longer signed"}
	case signature.Signer != before:
		return []string{s.key + " was signed by " + before + ", and is now signed by " + signature.Signer}
	case rules.Rules(s.pin) == nil && !signature.Proven():
		return []string{s.key + " claims to be signed by " + before + " as before, which only a rule under [policy.signers] could prove"}
	}
	return nil
}

// verifyPolicy is enforce for verify, which has hashed every folder.
func (p *Project) verifyPolicy(ctx context.Context, rules *policy.Policy, pl *plan) error {
	notices, err := p.noticesUnder(ctx, rules, pl)
	if err != nil {
		return err
	}
	_, err = registry.Each(ctx, pl.wants, func(w *want) (_ struct{}, err error) {
		if !w.readable() {
			return
		}
		pin := w.policyPin(notices[w.key])
		s, err := w.specimen(pl.stepsOf(w))
		switch {
		case err == nil:
			err = p.vet(rules, s)
		case registry.Pending(err):
		case rules.Rules(pin) == nil: // why its files are not at hand is reported already
			err = nil
		case fault.Is(err, fault.CacheMiss):
			err = fault.New(fault.CacheMiss, "the signature of %s was not checked: it is neither installed nor cached", w.key).WithHint("skillmoor verify --online")
		}
		return struct{}{}, errors.Join(p.forbidden(w.key, w.entry, rules.Judge(pin)), err)
	})
	return err
}
